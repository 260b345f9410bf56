// Usage: testbench [CALLS [OUTPUTS]]. Makes each call in calls.txt, and fails if an
// output is not the one that the file expects.
#include "kernel.h"
#include "testbench.h"

int main(int argc, char **argv) {
  static int32_t arg0[4];
  static int32_t arg1[4];

  testbench::Calls calls(argc > 1 ? argv[1] : "calls.txt", argc > 2 ? argv[2] : "outputs.txt");
  while (calls.next()) {
    calls.read("arg0", arg0, 4);
    calls.read("arg1", arg1, 4);
    ::relay(arg0, arg1);
    calls.check("arg0", arg0, 4);
    calls.check("arg1", arg1, 4);
  }
  return calls.finish();
}
