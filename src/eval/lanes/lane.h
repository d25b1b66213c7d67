// A lane holds one element during arithmetic, in one of eight types. A narrower element is widened
// as it is read, and rounded to its own type after each operation.

#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "hlo/ir/attributes.h"
#include "shape/element_type.h"

namespace xlatool::eval {

enum class Lane : uint8_t { kF32, kF64, kS32, kU32, kS64, kU64, kC64, kC128 };

// A pred is a u32 that is 0 or 1.
Lane LaneOf(const ElementType& type);
// Returns the element type of the lanes in which `type` is computed.
const ElementType& WideType(const ElementType& type);

inline constexpr int kLeastLaneBits = 32;
inline bool IsNarrow(const ElementType& type) { return type.bits < kLeastLaneBits; }

// Calls `use` with a value of the lane's C++ type.
template <class Use>
auto WithLaneType(Lane lane, Use use) {
  switch (lane) {
    case Lane::kF32: return use(float());
    case Lane::kF64: return use(double());
    case Lane::kS32: return use(int32_t());
    case Lane::kU32: return use(uint32_t());
    case Lane::kS64: return use(int64_t());
    case Lane::kU64: return use(uint64_t());
    case Lane::kC64: return use(std::complex<float>());
    default: return use(std::complex<double>());
  }
}

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<std::complex<T>> = true;

// Integers are added and multiplied as unsigned, so that they wrap around.
template <class T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

// What a kernel may need beyond its lanes.
struct LaneOptions {
  const ElementType* operand_type = nullptr;
  const ElementType* result_type = nullptr;
  PrecisionBits precision = {};
};

struct LaneCall {
  static constexpr int kMostOperands = 3;

  void* out;
  const void* in[kMostOperands];
  int64_t count;
  const LaneOptions* options;
};

// Applies one operation to `count` lanes. The output may alias an operand only in a rounding
// kernel, in a subtraction or a division, and in the operations of a reduction.
using LaneKernel = void (*)(const LaneCall&);

}  // namespace xlatool::eval
