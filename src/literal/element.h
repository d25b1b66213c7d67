// The value of an element from its bits, and back, for every type in the table.

#pragma once

#include <cstdint>
#include <cstring>

#include "shape/element_type.h"

namespace xlatool {

// The bits of one real element, or of one half of a complex one.
inline uint64_t LoadBits(const ElementType& type, const char* data) {
  uint64_t bits = 0;
  const int width = type.is_complex() ? type.bits / 2 : type.bits;
  std::memcpy(&bits, data, (width + 7) / 8);
  if (type.category == Category::kPred) return bits != 0;
  return width < 8 ? bits & ((1U << width) - 1) : bits;
}

// Sign-extended for a signed type. For u64 the result stands for the unsigned number.
inline int64_t IntegerValue(const ElementType& type, uint64_t bits) {
  const int spare = type.category == Category::kSigned ? 64 - type.bits : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

// Keeps the low bits that fit.
void StoreInteger(const ElementType& type, uint64_t value, char* out);

// The sign of a NaN is kept, but not its payload.
double FloatValue(const FloatFormat& format, uint64_t bits);

// Rounds to nearest, ties to even. What is too large becomes infinite, or NaN, or the largest
// value: the first of these that the format has.
uint64_t FloatBits(const FloatFormat& format, double value);

// The bits of the largest finite value.
uint64_t LargestFloatBits(const FloatFormat& format);

// Any `count` elements as doubles. A complex element gives two.
void ToDoubles(const ElementType& type, const char* data, size_t count, double* out);

// One real number for each element: its value, or the magnitude if it is complex.
// `out` needs room for 2 * count.
void ToReals(const ElementType& type, const char* data, size_t count, double* out);

// For floats of 16 bits or fewer, and integers of 16, which a float holds exactly.
void ToFloats(const ElementType& type, const char* data, size_t count, float* out);

inline double LargestFinite(const ElementType& type) {
  return FloatValue(type.format, LargestFloatBits(type.format));
}

}  // namespace xlatool
