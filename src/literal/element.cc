#include "literal/element.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <mutex>
#include <vector>

#include "core/number_text.h"
#include "core/simd.h"

namespace xlatool {
namespace {

uint64_t SignBit(const FloatFormat& format) {
  return uint64_t{1} << (format.exponent_bits + format.mantissa_bits);
}

// f8e8m0fnu is only an exponent: it has no sign, no zero and no subnormals.
bool IsExponentOnly(const FloatFormat& format) { return format.mantissa_bits == 0; }

uint64_t NanBits(const FloatFormat& format, uint64_t sign) {
  switch (format.specials) {
    case Specials::kIeee:
      return sign | (LargestFloatBits(format) + 1) | uint64_t{1} << (format.mantissa_bits - 1);
    case Specials::kNanAllOnes: return sign | (SignBit(format) - 1);
    case Specials::kNanMinusZero: return SignBit(format);
    default: return sign ^ SignBit(format);  // ml_dtypes gives the zero of the other sign.
  }
}

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

const std::vector<float>& AllValues(const ElementType& type) {
  static std::array<std::once_flag, 64> once;
  static std::array<std::vector<float>, 64> tables;
  std::call_once(once.at(type.number), [&] {
    for (uint64_t bits = 0; bits < 1U << (8 * type.bytes()); ++bits) {
      tables[type.number].push_back(
          static_cast<float>(FloatValue(type.format, bits & ((1U << type.bits) - 1))));
    }
  });
  return tables[type.number];
}

template <class T, class Out, class Convert>
void ConvertAll(const char* data, size_t count, Out* out, Convert convert) {
  for (size_t i = 0; i < count; ++i)
    out[i] = static_cast<Out>(convert(Load<T>(data + i * sizeof(T))));
}

template <class Out>
void LookUpAll(const ElementType& type, const char* data, size_t count, Out* out) {
  const float* const values = AllValues(type).data();
  const auto look_up = [values](size_t bits) { return values[bits]; };
  if (type.bytes() == 1) return ConvertAll<uint8_t>(data, count, out, look_up);
  ConvertAll<uint16_t>(data, count, out, look_up);
}

// Converts two-byte elements to floats. `widen` turns a vector of their bits into float bits.
template <class Widen>
void WidenAll(const char* data, size_t count, float* out, Widen widen) {
  Vectorized([=]() XLATOOL_INLINE {
    const auto step = [&](size_t at, size_t lanes) XLATOOL_INLINE {
      using Halves = uint16_t __attribute__((vector_size(32)));
      using Wide = uint32_t __attribute__((vector_size(64)));
      Halves halves{};
      std::memcpy(&halves, data + 2 * at, 2 * lanes);
      const Wide wide = __builtin_convertvector(halves, Wide);
      std::array<Uints, 2> bits;
      std::memcpy(bits.data(), &wide, sizeof wide);
      widen(bits[0]);
      widen(bits[1]);
      std::memcpy(out + at, bits.data(), 4 * lanes);
    };
    const size_t whole = count / 16 * 16;
    for (size_t at = 0; at < whole; at += 16) step(at, 16);
    if (whole < count) step(whole, count - whole);
  });
}

}  // namespace

void StoreInteger(const ElementType& type, uint64_t value, char* out) {
  if (type.bits < 8) value &= (1U << type.bits) - 1;
  std::memcpy(out, &value, type.bytes());
}

uint64_t LargestFloatBits(const FloatFormat& format) {
  const uint64_t all_ones = SignBit(format) - 1;
  if (format.specials == Specials::kIeee) return all_ones - (uint64_t{1} << format.mantissa_bits);
  return format.specials == Specials::kNanAllOnes ? all_ones - 1 : all_ones;
}

double FloatValue(const FloatFormat& format, uint64_t bits) {
  if (format.mantissa_bits == 52) return std::bit_cast<double>(bits);
  if (format.mantissa_bits == 23) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  const double sign = bits & SignBit(format) ? -1 : 1;
  const uint64_t magnitude = bits & (SignBit(format) - 1), largest = LargestFloatBits(format);
  if (format.specials == Specials::kIeee && magnitude == largest + 1) return sign * INFINITY;
  if (magnitude > largest ||
      (format.specials == Specials::kNanMinusZero && bits == SignBit(format)))
    return std::copysign(NAN, sign);
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  const uint64_t one = uint64_t{1} << format.mantissa_bits;
  const bool subnormal = exponent == 0 && !IsExponentOnly(format);
  const auto significand = static_cast<double>(magnitude % one + (subnormal ? 0 : one));
  return sign * significand * PowerOfTwo(exponent + subnormal - format.bias - format.mantissa_bits);
}

uint64_t FloatBits(const FloatFormat& format, double value) {
  if (format.mantissa_bits == 52) return std::bit_cast<uint64_t>(value);
  if (format.mantissa_bits == 23) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (IsExponentOnly(format)) {
    if (!(value > 0)) return NanBits(format, 0);
    if (value < 0x1p-126) return value > 0x1p-127;
  }
  const uint64_t sign = std::signbit(value) ? SignBit(format) : 0,
                 largest = LargestFloatBits(format);
  if (std::isnan(value)) return NanBits(format, sign);
  const double magnitude = std::min(std::fabs(value), 0x1p200);
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, 1 - format.bias);
  const double significand =
      magnitude * PowerOfTwo(format.mantissa_bits - exponent) + 0x1p52 - 0x1p52;
  const uint64_t bits =
      (static_cast<uint64_t>(exponent + format.bias - 1) << format.mantissa_bits) +
      static_cast<uint64_t>(significand);
  if (bits == 0 && format.specials == Specials::kNanMinusZero) return 0;
  if (bits <= largest) return sign | bits;
  if (format.specials == Specials::kIeee) return sign | (largest + 1);
  return format.specials == Specials::kNone ? sign | largest : NanBits(format, sign);
}

void ToDoubles(const ElementType& type, const char* data, size_t count, double* out) {
  const auto same = [](auto value) { return value; };
  if (type.is_complex()) count *= 2;
  if (type.format.mantissa_bits == 52) return ConvertAll<double>(data, count, out, same);
  if (type.format.mantissa_bits == 23) return ConvertAll<float>(data, count, out, same);
  if (type.is_float()) return LookUpAll(type, data, count, out);
  const bool is_signed = type.category == Category::kSigned;
  switch (type.bits) {
    case 16:
      if (is_signed) return ConvertAll<int16_t>(data, count, out, same);
      return ConvertAll<uint16_t>(data, count, out, same);
    case 32:
      if (is_signed) return ConvertAll<int32_t>(data, count, out, same);
      return ConvertAll<uint32_t>(data, count, out, same);
    case 64:
      if (is_signed) return ConvertAll<int64_t>(data, count, out, same);
      return ConvertAll<uint64_t>(data, count, out, same);
    default:
      return ConvertAll<char>(data, count, out,
                              [&](char byte) { return IntegerValue(type, LoadBits(type, &byte)); });
  }
}

void ToReals(const ElementType& type, const char* data, size_t count, double* out) {
  ToDoubles(type, data, count, out);
  for (size_t i = 0; type.is_complex() && i < count; ++i) {
    const double real = out[2 * i], imaginary = out[2 * i + 1],
                 square = real * real + imaginary * imaginary;
    if (square > 1e-290 && square < 1e290) {
      out[i] = std::sqrt(square);
    } else {
      out[i] = std::isnan(square) ? NAN : std::hypot(real, imaginary);
    }
  }
}

void ToFloats(const ElementType& type, const char* data, size_t count, float* out) {
  if (type.bytes() == 1) return LookUpAll(type, data, count, out);
  if (type.is_integer()) {
    const uint32_t sign = type.category == Category::kSigned ? 0x8000 : 0;
    return WidenAll(data, count, out, [sign](Uints& bits) XLATOOL_INLINE {
      bits = Uints(__builtin_convertvector(Ints((bits ^ sign) - sign), Floats));
    });
  }
  // bf16 is the upper half of a float.
  if (type.format.exponent_bits == 8) {
    return VectorizedWidely([=]() XLATOOL_INLINE {
#pragma omp simd
      for (size_t i = 0; i < count; ++i)
        out[i] = std::bit_cast<float>(uint32_t{Load<uint16_t>(data + 2 * i)} << 16);
    });
  }
  WidenAll(data, count, out, [](Uints& bits) XLATOOL_INLINE {
    constexpr int kLeastNormal = 0x400, kInfinity = 0x7c00;
    constexpr uint32_t kSizeBits = 0x7fff, kFloatExponentBits = 0x7f800000;
    constexpr int kExtraMantissa = 23 - 10, kExtraBias = (127 - 15) << 23;
    const Uints size = bits & kSizeBits;
    const auto subnormal = Uints(__builtin_convertvector(Ints(size), Floats) * 0x1p-24F);
    const Uints normal = (size << kExtraMantissa) + kExtraBias;
    const Uints large = Ints(size) < kInfinity ? normal : normal | kFloatExponentBits;
    bits = (bits ^ size) << 16 | (Ints(size) < kLeastNormal ? subnormal : large);
  });
}

}  // namespace xlatool
