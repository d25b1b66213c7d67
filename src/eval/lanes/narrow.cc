#include "eval/lanes/narrow.h"

#include <bit>
#include <cmath>
#include <functional>

#include "eval/lanes/loops.h"
#include "literal/element.h"

namespace xlatool::eval {
namespace {

constexpr int kHalfBits = 16;
constexpr uint32_t kSignBit = 0x80000000, kExponentBits = 0x7f800000;

bool IsBf16(const ElementType& type) {
  return type.bits == kHalfBits && type.format.exponent_bits == 8;
}

bool IsF16(const ElementType& type) {
  return type.bits == kHalfBits && type.format.exponent_bits == 5;
}

// Shifting up and back down wraps a lane to the type.
template <class T>
T Wrapped(uint32_t bits, const ElementType& type) {
  const int spare = kLeastLaneBits - type.bits;
  return static_cast<T>(bits << spare) >> spare;
}

constexpr uint32_t kBf16Bits = 0xffff0000;

// A NaN survives this only if its lower half is zero.
uint32_t NumberRoundedToBf16(uint32_t bits) {
  constexpr uint32_t kBelowHalf = 0x7fff;
  const uint32_t to_even = bits >> kHalfBits & 1;
  return (bits + kBelowHalf + to_even) & kBf16Bits;
}

uint32_t RoundedToBf16(uint32_t bits) {
  constexpr uint32_t kQuietBit = 0x400000;
  const uint32_t rounded = NumberRoundedToBf16(bits), quiet = (bits | kQuietBit) & kBf16Bits;
  return std::isnan(std::bit_cast<float>(bits)) ? quiet : rounded;
}

// A NaN from arithmetic is an operand's or the CPU's default one, and so is a bf16 already.
template <class Function>
LaneKernel Bf16Kernel() {
  return VectorKernel<uint32_t, float, float>([](float a, float b) {
    return NumberRoundedToBf16(std::bit_cast<uint32_t>(Function()(a, b)));
  });
}

// Adding a number whose last place is that of the f16 leaves the rounding to the CPU.
float RoundedToF16(float value) {
  constexpr float kLeastNormal = 0x1p-14F, kLargest = 65504, kDroppedPlaces = 0x1p13F;
  const float size = std::fabs(value);
  const auto power = std::bit_cast<float>(std::bit_cast<uint32_t>(size) & kExponentBits);
  const float bounded = power < kLargest ? power : kLargest;
  const float shift = (bounded > kLeastNormal ? bounded : kLeastNormal) * kDroppedPlaces;
  const float rounded = size + shift - shift;
  return std::copysign(rounded > kLargest ? INFINITY : rounded, value);
}

uint32_t F16Bits(float value) {
  constexpr int kExtraMantissa = 23 - 10, kExtraBias = (127 - 15) << 23;
  constexpr uint32_t kSizeBits = 0x7fff;
  const auto bits = std::bit_cast<uint32_t>(value);
  const float size = std::fabs(value);
  const uint32_t rebiased = size <= 0x1p16F ? bits - kExtraBias : bits;
  const auto subnormal = static_cast<int32_t>((size < 1 ? size : 0) * 0x1p24F);
  const uint32_t magnitude = size < 0x1p-14F ? subnormal : rebiased >> kExtraMantissa & kSizeBits;
  return (bits & kSignBit) >> kHalfBits | magnitude;
}

// Converts to a float of 8 bits or fewer with vectors, as RoundedToF16 and F16Bits do. The formats
// differ in NaN, infinity and overflow, so those values are left to FloatBits.
class TinyFormat {
 public:
  explicit TinyFormat(const ElementType& type)
      : format_(type.format),
        least_normal_(std::ldexp(1.0F, 1 - format_.bias)),
        largest_(format_.mantissa_bits > 0 ? static_cast<float>(LargestFinite(type)) : -1) {}

  void Round(float* lanes, int64_t count) const {
    const float dropped_places = std::ldexp(1.0F, kFloatMantissa - format_.mantissa_bits);
    const auto minus_zero = static_cast<float>(FloatValue(format_, FloatBits(format_, -0.0)));
    const int unusual =
        VectorizedWidely([=, least = least_normal_, largest = largest_]() XLATOOL_INLINE {
          int any = 0;
#pragma omp simd reduction(| : any)
          for (int64_t i = 0; i < count; ++i) {
            const float value = lanes[i], size = std::fabs(value);
            const auto power = std::bit_cast<float>(std::bit_cast<uint32_t>(size) & kExponentBits);
            const float shift = (power > least ? power : least) * dropped_places;
            const float rounded = size + shift - shift;
            const float negative = rounded == 0 ? minus_zero : -rounded;
            const float result = std::bit_cast<int32_t>(value) < 0 ? negative : rounded;
            lanes[i] = size <= largest ? result : value;
            any |= !(size <= largest);
          }
          return any;
        });
    for (int64_t i = 0; unusual != 0 && i < count; ++i) {
      if (!(std::fabs(lanes[i]) <= largest_))
        lanes[i] = static_cast<float>(FloatValue(format_, FloatBits(format_, lanes[i])));
    }
  }

  void Pack(const float* lanes, int64_t count, uint8_t* elements) const {
    const int extra_mantissa = kFloatMantissa - format_.mantissa_bits;
    const uint32_t extra_bias = (kFloatBias - format_.bias) << kFloatMantissa;
    const uint32_t sign = 1U << (format_.exponent_bits + format_.mantissa_bits);
    const float per_subnormal = std::ldexp(1 / least_normal_, format_.mantissa_bits);
    const int unusual =
        VectorizedWidely([=, least = least_normal_, largest = largest_]() XLATOOL_INLINE {
          int any = 0;
#pragma omp simd reduction(| : any)
          for (int64_t i = 0; i < count; ++i) {
            const float size = std::fabs(lanes[i]);
            const uint32_t normal = (std::bit_cast<uint32_t>(size) - extra_bias) >> extra_mantissa;
            const auto subnormal = static_cast<int32_t>((size < least ? size : 0) * per_subnormal);
            const uint32_t magnitude = size < least ? subnormal : normal;
            elements[i] = magnitude | (std::bit_cast<int32_t>(lanes[i]) < 0 ? sign : 0);
            any |= !(size <= largest);
          }
          return any;
        });
    for (int64_t i = 0; unusual != 0 && i < count; ++i) {
      if (!(std::fabs(lanes[i]) <= largest_)) elements[i] = FloatBits(format_, lanes[i]);
    }
  }

 private:
  static constexpr int kFloatMantissa = 23, kFloatBias = 127;

  FloatFormat format_;
  float least_normal_;
  float largest_;  // It is negative for a format without a mantissa, which has no usual values.
};

template <class Out, class In, class Function>
void ApplyNow(Function /*stateless*/, const ElementType& type, const void* in, int64_t count,
              void* out) {
  RunVectorLoop<Function>({.result_type = &type}, count, static_cast<Out*>(out),
                          static_cast<const In*>(in));
}

template <class T>
struct Wrap {
  T operator()(uint32_t bits, const LaneOptions& options) const {
    return Wrapped<T>(bits, *options.result_type);
  }
};

struct IsSet {
  bool operator()(uint32_t bits) const { return bits != 0; }
};

template <class Stored>
void WidenIntegers(const ElementType& type, const void* elements, int64_t count, void* lanes) {
  if (type.category == Category::kSigned)
    return ApplyNow<int32_t, Stored>(Wrap<int32_t>(), type, elements, count, lanes);
  ApplyNow<uint32_t, Stored>(Wrap<uint32_t>(), type, elements, count, lanes);
}

}  // namespace

void Widen(const ElementType& type, const void* elements, int64_t count, void* lanes) {
  if (type.is_float())
    return ToFloats(type, static_cast<const char*>(elements), count, static_cast<float*>(lanes));
  if (type.category == Category::kPred)
    return ApplyNow<uint32_t, uint8_t>(IsSet(), type, elements, count, lanes);
  if (type.bits == kHalfBits) return WidenIntegers<uint16_t>(type, elements, count, lanes);
  WidenIntegers<uint8_t>(type, elements, count, lanes);
}

void Pack(const ElementType& type, const void* lanes, int64_t count, void* elements) {
  if (IsBf16(type)) {
    ApplyNow<uint16_t, uint32_t>([](uint32_t bits) { return bits >> kHalfBits; }, type, lanes,
                                 count, elements);
  } else if (IsF16(type)) {
    ApplyNow<uint16_t, float>([](float x) { return F16Bits(x); }, type, lanes, count, elements);
  } else if (type.is_float()) {
    TinyFormat(type).Pack(static_cast<const float*>(lanes), count, static_cast<uint8_t*>(elements));
  } else if (type.bits == kHalfBits) {
    ApplyNow<uint16_t, uint32_t>(Wrap<uint32_t>(), type, lanes, count, elements);
  } else {
    ApplyNow<uint8_t, uint32_t>(Wrap<uint32_t>(), type, lanes, count, elements);
  }
}

void RoundAndPack(const ElementType& type, float* lanes, int64_t count, void* elements) {
  if (IsBf16(type)) {
    const auto narrow = [](uint32_t bits) { return RoundedToBf16(bits) >> kHalfBits; };
    return ApplyNow<uint16_t, uint32_t>(narrow, type, lanes, count, elements);
  }
  const LaneOptions options{.result_type = &type};
  RoundingKernel(type)({lanes, {lanes}, count, &options});
  Pack(type, lanes, count, elements);
}

LaneKernel RoundedArithmeticKernel(Op op, const ElementType& type) {
  if (!IsBf16(type)) return nullptr;
  switch (op) {
    case Op::kAdd: return Bf16Kernel<std::plus<>>();
    case Op::kSubtract: return Bf16Kernel<std::minus<>>();
    case Op::kMultiply: return Bf16Kernel<std::multiplies<>>();
    default: return nullptr;
  }
}

LaneKernel RoundingKernel(const ElementType& type) {
  if (type.category == Category::kPred) return VectorKernel<uint32_t, uint32_t>(IsSet());
  if (type.category == Category::kSigned) return VectorKernel<int32_t, uint32_t>(Wrap<int32_t>());
  if (type.is_integer()) return VectorKernel<uint32_t, uint32_t>(Wrap<uint32_t>());
  if (IsBf16(type))
    return VectorKernel<uint32_t, uint32_t>([](uint32_t bits) { return RoundedToBf16(bits); });
  if (IsF16(type)) return VectorKernel<float, float>([](float x) { return RoundedToF16(x); });
  return [](const LaneCall& call) {
    if (call.in[0] != call.out) std::memcpy(call.out, call.in[0], call.count * sizeof(float));
    TinyFormat(*call.options->result_type).Round(static_cast<float*>(call.out), call.count);
  };
}

}  // namespace xlatool::eval
