// Reads a file of calls, and checks the outputs of each.
//
// The file is words with white space between. After `calls 1`, which is its version, each call is
// `call`, then `checked` or `unchecked`, then each argument. A checked call then has each argument
// as the call must leave it, and each result. Each of these is its key, then the bits of its elements
// in row-major order, in hexadecimal. The file of outputs has the arguments and results in that form.
#ifndef ALLO_TESTBENCH_H
#define ALLO_TESTBENCH_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

namespace testbench {

// A vendor's float operators may differ from IEEE's in the last places. Integers must be exact.
const double relative_tolerance = 1e-5;

// The bits of a `T` as 64-bit words, the lowest first.
template <class T, class = void>
struct Bits {
  enum { words = 1, bytes = sizeof(T) };
  static void get(const T &value, uint64_t *to) { *to = 0, memcpy(to, &value, sizeof value); }
  static void set(T &value, const uint64_t *from) { memcpy((void *)&value, from, sizeof value); }
};

// The same for the integer classes of vendors.
template <class T>
struct Bits<T, decltype(void(T().to_uint64()))> {
  enum { words = (T::width + 63) / 64, bytes = T::width > 32 ? 8 * words : T::width > 16 ? 4 : T::width > 8 ? 2 : 1 };
  static void get(const T &value, uint64_t *to) {
    for (int word = 0; word < words; word++) to[word] = T(value >> (64 * word)).to_uint64();
    to[words - 1] &= ~uint64_t(0) >> (64 * words - T::width);
  }
  static void set(T &value, const uint64_t *from) {
    value = T((unsigned long long)from[words - 1]);
    for (int word = words - 2; word >= 0; word--) {
      value = T(value << 64) | T((unsigned long long)from[word]);
    }
  }
};

// The type of the elements of an array, or of a scalar.
template <class T>
struct Element {
  typedef T type;
};

template <class T, size_t Extent>
struct Element<T[Extent]> : Element<T> {};

template <class T>
typename Element<T>::type *first(T &array) {
  return reinterpret_cast<typename Element<T>::type *>(&array);
}

class Calls {
 public:
  Calls(const char *calls, const char *outputs) : in(fopen(calls, "r")), out(fopen(outputs, "w")) {
    if (!in) fail("cannot read", calls);
    if (!out) fail("cannot write", outputs);
    expect("calls");
    expect("1");
  }

  // Starts the next call, if there is one.
  bool next() {
    fflush(out);
    if (!scan()) return false;
    if (strcmp(word, "call")) fail("expected `call`, and found", word);
    if (!scan() || (strcmp(word, "checked") && strcmp(word, "unchecked"))) {
      fail("expected `checked` or `unchecked`, and found", word);
    }
    is_checked = word[0] == 'c';
    made++;
    checked += is_checked;
    return true;
  }

  template <class T>
  void read(const char *key, T &array, size_t elements) {
    typedef Bits<typename Element<T>::type> Of;
    uint64_t bits[Of::words];
    expect(key);
    for (size_t at = 0; at < elements; at++) {
      number(bits, Of::words);
      Of::set(first(array)[at], bits);
    }
  }

  // A float has that many `places` in its fraction.
  template <class T>
  void check(const char *key, T &array, size_t elements, int places = 0) {
    typedef Bits<typename Element<T>::type> Of;
    uint64_t found[Of::words], wanted[Of::words];
    if (is_checked) expect(key);
    fputs(key, out);
    for (size_t at = 0; at < elements; at++) {
      Of::get(first(array)[at], found);
      print(out, found, Of::words);
      if (!is_checked) continue;
      number(wanted, Of::words);
      if (!memcmp(found, wanted, sizeof found)) continue;
      if (places && are_close(decode(*found, Of::bytes, places), decode(*wanted, Of::bytes, places))) continue;
      if (++wrong > 10) continue;
      printf("call %d: the bits of element %zu of %s are", made - 1, at, key);
      print(stdout, found, Of::words);
      printf(", and should be");
      print(stdout, wanted, Of::words);
      printf("\n");
    }
    fputs("\n", out);
  }

  // The exit code.
  int finish() {
    if (fclose(out)) fail("cannot write", "the outputs");
    printf("%d calls made, %d checked, %zu elements wrong\n", made, checked, wrong);
    return wrong ? 1 : 0;
  }

 private:
  FILE *in, *out;
  // The widest integer has 4096 digits.
  char word[4098] = "";
  bool is_checked = false;
  int made = 0, checked = 0;
  size_t wrong = 0;

  static void fail(const char *what, const char *detail) {
    fprintf(stderr, "testbench: %s %s\n", what, *detail ? detail : "the end of the file");
    exit(2);
  }

  bool scan() {
    *word = 0;
    return fscanf(in, "%4097s", word) == 1;
  }

  void expect(const char *wanted) {
    if (scan() && !strcmp(word, wanted)) return;
    fprintf(stderr, "testbench: `%s` should come next in the calls\n", wanted);
    fail("found", word);
  }

  void number(uint64_t *bits, int words) {
    const size_t digits = scan() ? strlen(word) : 0;
    if (!digits || digits > size_t(16 * words) || strspn(word, "0123456789abcdefABCDEF") != digits) {
      fail("expected the hexadecimal bits of an element, and found", word);
    }
    memset(bits, 0, 8 * words);
    for (size_t place = 0; place < digits; place++) {
      const char digit = word[digits - 1 - place];
      bits[place / 16] |= uint64_t(digit <= '9' ? digit - '0' : (digit | 32) - 'a' + 10) << place % 16 * 4;
    }
  }

  static void print(FILE *file, const uint64_t *bits, int words) {
    while (words > 1 && !bits[words - 1]) words--;
    fprintf(file, " %llx", (unsigned long long)bits[--words]);
    while (words) fprintf(file, "%016llx", (unsigned long long)bits[--words]);
  }

  static double decode(uint64_t bits, int bytes, int places) {
    const int most = (1 << (8 * bytes - 1 - places)) - 1, exponent = bits >> places & most;
    const uint64_t hidden = uint64_t(1) << places, fraction = bits & (hidden - 1);
    const double size = exponent == most ? (fraction ? NAN : INFINITY)
                        : exponent == 0  ? ldexp(fraction, 1 - most / 2 - places)
                                         : ldexp(fraction | hidden, exponent - most / 2 - places);
    return bits >> (8 * bytes - 1) ? -size : size;
  }

  static bool are_close(double found, double wanted) {
    if (wanted != wanted) return found != found;
    return fabs(wanted) != INFINITY && fabs(found - wanted) <= relative_tolerance * fabs(wanted);
  }
};

}  // namespace testbench

#endif
