// "relay", printed by allo-sim.
#include "kernel.h"

static void sender(const int32_t src[4], hls::stream<int32_t> &link, hls::stream<int32_t> &go) {
  loop_i: for (int i = 0; i < 4; i++) {
    link.write(src[i]);
  }
  go.write(1);
}

static void receiver(int32_t dst[4], hls::stream<int32_t> &link, hls::stream<int32_t> &go) {
  const int32_t tmp = go.read();
  loop_j: for (int j = 0; j < 4; j++) {
    const uint32_t tmp_1 = uint32_t(link.read()) * tmp;
    dst[j] = tmp_1;
    if (int32_t(tmp_1) > 100) {
      dst[j] = 100;
    }
  }
}

void relay(const int32_t src[4], int32_t dst[4]) {
  #pragma HLS dataflow
  hls::stream<int32_t> link("link");
  #pragma HLS stream variable=link depth=4
  hls::stream<int32_t> go("go");
  #pragma HLS stream variable=go depth=1
  sender(src, link, go);
  receiver(dst, link, go);
}
