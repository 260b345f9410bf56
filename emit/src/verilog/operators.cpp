// Models of the float operators, called through DPI. A vector is an array of 32-bit words, the
// lowest first. Compile with -ffp-contract=off, and never with -ffast-math.
#include <math.h>
#include <stdint.h>
#include <string.h>

extern "C" uint64_t allo_sim_evaluate(uint32_t index, uint64_t a, uint64_t b, uint64_t c);

namespace operators {

enum Format { f16, bf16, f32, f64 };

inline uint64_t raw(Format format, const uint32_t* words) {
  if (format == f64) return words[0] | uint64_t{words[1]} << 32;
  return format == f32 ? words[0] : words[0] & 0xffff;
}

inline void put_raw(Format format, uint64_t bits, uint32_t* words) {
  words[0] = uint32_t(bits);
  if (format == f64) words[1] = uint32_t(bits >> 32);
}

template <class To, class From>
inline To recast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

inline double get(Format format, const uint32_t* words) {
  uint64_t bits = raw(format, words);
  if (format == f64) return recast<double>(bits);
  if (format != f16) return recast<float>(uint32_t(format == f32 ? bits : bits << 16));
  int exponent = bits >> 10 & 31, fraction = bits & 1023;
  double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                : exponent == 0 ? ldexp(fraction, -24)
                                : ldexp(fraction + 1024, exponent - 25);
  return bits >> 15 ? -size : size;
}

// Rounds to nearest even, once.
inline void put(Format format, double value, uint32_t* words) {
  if (format == f64) return put_raw(format, recast<uint64_t>(value), words);
  if (format == f32) return put_raw(format, recast<uint32_t>(float(value)), words);
  int places = format == f16 ? 10 : 7, bias = format == f16 ? 15 : 127;
  uint32_t infinity = uint32_t(2 * bias + 1) << places, size = infinity;
  int exponent = int(recast<uint64_t>(value) >> 52 & 2047) - 1023;
  if (exponent < 1 - bias) exponent = 1 - bias;
  if (value != value) size |= 1u << (places - 1);
  if (exponent <= bias) {
    size = uint32_t(nearbyint(ldexp(fabs(value), places - exponent)));
    size += uint32_t(exponent + bias - 1) << places;
  }
  words[0] = (signbit(value) ? 0x8000 : 0) | size;
}

inline double minimum(double a, double b) {
  return a != a || b != b ? a + b : a < b || (a == b && signbit(a)) ? a : b;
}

inline double maximum(double a, double b) { return -minimum(-a, -b); }

inline bool bit(const uint32_t* words, int place) { return words[place / 32] >> place % 32 & 1; }

// Keeps as many leading bits as can be converted, and folds the rest into the lowest of them, so
// that only the last step rounds.
inline void from_integer(const uint32_t* words, int width, bool is_signed, Format format,
                         uint32_t* result) {
  bool negative = is_signed && bit(words, width - 1);
  int lowest = 0, dropped = 0;
  while (lowest < width && !bit(words, lowest)) lowest++;
  uint64_t leading = 0, full = uint64_t{1} << (format == f64 ? 63 : 52);
  for (int place = width - 1; place >= 0; place--) {
    bool set = bit(words, place) != (negative && place > lowest);
    if (leading >= full) {
      dropped++;
      leading |= set;
    } else {
      leading = leading << 1 | set;
    }
  }
  double size = ldexp(double(leading), dropped);
  put(format, negative ? -size : size, result);
}

// Cuts toward zero, then wraps. NaN and the infinities give 0.
inline void to_integer(double value, int width, uint32_t* result) {
  double rest = isfinite(value) ? trunc(fabs(value)) : 0;
  uint64_t carry = 1;
  for (int low = 0; low < width; low += 32) {
    uint64_t word = uint64_t(fmod(rest, 4294967296.0));
    rest = trunc(ldexp(rest, -32));
    if (value < 0) {
      word = (word ^ 0xffffffff) + carry;
      carry = word >> 32;
    }
    result[low / 32] = uint32_t(width - low < 32 ? word & ((1u << (width - low)) - 1) : word);
  }
}

}  // namespace operators
