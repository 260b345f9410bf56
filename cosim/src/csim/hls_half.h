// Vitis's `half`, for a folder of headers that lacks it. It computes in `float`, and rounds once.
#pragma once

#include "allo_support.h"

struct half {
  uint16_t bits;

  half() = default;
  explicit half(double value) : bits(allo::round_to_16_bits<10>(value)) {}

  operator float() const {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? std::ldexp(float(fraction), -24)
                                       : std::ldexp(float(fraction + 1024), exponent - 25);
    return bits >> 15 ? -size : size;
  }

  half operator-() const { return allo::bit_cast<half>(uint16_t(bits ^ 0x8000)); }
  half operator+(half other) const { return half(float(*this) + float(other)); }
  half operator-(half other) const { return half(float(*this) - float(other)); }
  half operator*(half other) const { return half(float(*this) * float(other)); }
  half operator/(half other) const { return half(float(*this) / float(other)); }
};
