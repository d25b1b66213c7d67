#include "core/number_text.h"

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <cmath>

#include "core/strings.h"

namespace xlatool {
namespace {

constexpr int kLowestPower = -40;

// The powers of ten from 10^kLowestPower upwards, each accurate to within an ulp.
constexpr std::array<double, 90> kPowersOfTen = [] {
  std::array<double, 90> powers{};
  long double power = 1;
  for (int i = 0; i < 50; ++i, power *= 10) {
    powers[i - kLowestPower] = static_cast<double>(power);
    if (-i >= kLowestPower) powers[-i - kLowestPower] = static_cast<double>(1 / power);
  }
  return powers;
}();

double PowerOfTen(int exponent) { return kPowersOfTen[exponent - kLowestPower]; }

// Returns the eight decimal digits of `value`, one per byte, most significant in the lowest byte.
uint64_t SpreadDigits(uint32_t value) {
  const uint64_t halves = value / 10000 | uint64_t{value % 10000} << 32;
  const uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
  const uint64_t pairs = hundreds | (halves - 100 * hundreds) << 16;
  const uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
  return tens | (pairs - 10 * tens) << 8;
}

// Lays out digits * 10^(exponent - 8) as `%g` does. `digits` has exactly nine digits.
char* WriteGeneral(uint32_t digits, int exponent, int precision, char* out) {
  const char first = static_cast<char>('0' + digits / 100000000);
  const uint64_t spread = SpreadDigits(digits % 100000000);
  const int kept = 8 - std::countl_zero(spread) / 8;  // Fraction digits, less trailing zeros.
  const uint64_t rest = spread | 0x3030303030303030;
  if (exponent < 0 && exponent >= -4) {
    Store<uint64_t>(out, 0x3030303030302e30);  // "0.000000"
    out += 1 - exponent;
    *out = first;
    Store(out + 1, rest);
    return out + 1 + kept;
  }
  const bool scientific = exponent < 0 || exponent >= precision;
  const int whole = scientific ? 0 : exponent;
  *out++ = first;
  Store(out, rest);
  out += whole;
  if (kept > whole) {
    *out = '.';
    Store(out + 1, rest >> (8 * whole));
    out += 1 + kept - whole;
  }
  if (!scientific) return out;
  *out++ = 'e';
  *out++ = exponent < 0 ? '-' : '+';
  *out++ = static_cast<char>('0' + std::abs(exponent) / 10);
  *out++ = static_cast<char>('0' + std::abs(exponent) % 10);
  return out;
}

template <class Float>
char* FormatRoundTrip(Float value, int short_precision, int full_precision, char* out) {
  char* end = FormatDigits(value, short_precision, out);
  Float back = 0;
  ScanFloat(out, end, back);
  return back == value ? end : FormatDigits(value, full_precision, out);
}

// Returns the number whose decimal digits are the bytes of `digits`, lowest byte first.
uint64_t ValueOfEightDigits(uint64_t digits) {
  const uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return (fours * 10'000 + (fours >> 32)) & 0xffffffff;
}

// Parses a number like `-0.123456789`, with one digit before the point and at most 14 after it, as
// nearly all weights are printed. Returns its end, or null for any other text. No branch depends on
// the sign or the length.
const char* ScanShortDecimal(const char* begin, const char* end, float& value) {
  using Digits = unsigned __int128;
  constexpr int kMostDigits = 14, kWordDigits = 8, kRoom = 20;
  constexpr uint64_t kEachByte = 0x0101010101010101;
  constexpr Digits kEach = Digits{kEachByte} << 64 | kEachByte;
  if (end - begin < kRoom) return nullptr;
  const bool is_negative = *begin == '-';
  begin += is_negative;
  if (!IsDigit(begin[0]) || begin[1] != '.') return nullptr;
  const char* const fraction = begin + 2;
  Digits digits = Load<Digits>(fraction) ^ kEach * '0';
  // The high bit of the first byte above 9 is the lowest one set.
  const Digits non_digits = ((digits + kEach * (0x80 - 10)) | digits) & kEach * 0x80;
  const int in_first = std::countr_zero(static_cast<uint64_t>(non_digits)) / 8;
  const int in_second = std::countr_zero(static_cast<uint64_t>(non_digits >> 64)) / 8;
  const int count = in_first + in_first / kWordDigits * in_second;
  if (count == 0 || count > kMostDigits || (fraction[count] | ' ') == 'e') return nullptr;

  const Digits digit_mask = ((non_digits & -non_digits) >> 7) - 1;
  digits &= digit_mask;
  const uint64_t high = ValueOfEightDigits(static_cast<uint64_t>(digits));
  const uint64_t low = ValueOfEightDigits(static_cast<uint64_t>(digits >> 64));
  // Both sides of the division are exact, so the quotient is the nearest double.
  const uint64_t scaled =
      (begin[0] - '0') * uint64_t{100'000'000'000'000} + high * 1'000'000 + low / 100;
  const double nearest = static_cast<double>(static_cast<int64_t>(scaled)) / 1e14;
  // Rounding it again, to float, can only go wrong if it lies halfway between two floats.
  constexpr uint64_t kHalfStep = uint64_t{1} << 28;
  if (std::bit_cast<uint64_t>(nearest) % (2 * kHalfStep) == kHalfStep) return nullptr;
  const auto size = std::bit_cast<uint32_t>(static_cast<float>(nearest));
  value = std::bit_cast<float>(size | static_cast<uint32_t>(is_negative) << 31);
  return fraction + count;
}

template <class Float>
const char* Scan(const char* begin, const char* end, Float& value) {
  const auto result = fast_float::from_chars(begin, end, value);
  return result.ec == std::errc::invalid_argument ? nullptr : result.ptr;
}

}  // namespace

char* FormatDigits(double value, int digits, char* out) {
  if (std::isnan(value)) value = std::fabs(value);
  return std::to_chars(out, out + kNumberBufferSize, value, std::chars_format::general, digits).ptr;
}

char* FormatFloatReference(float value, Subnormals subnormals, char* out) {
  const bool nine = subnormals == Subnormals::kNineDigits && std::fpclassify(value) == FP_SUBNORMAL;
  return FormatRoundTrip(value, nine ? 9 : 6, 9, out);
}

// Scales to nine digits in double arithmetic, whose error is below kErrorBound units of the last
// digit. A value that is closer than that to a rounding boundary goes to FormatFloatReference.
char* FormatFloat(float value, Subnormals subnormals, char* out) {
  constexpr double kErrorBound = 2e-6;
  const auto bits = std::bit_cast<uint32_t>(value);
  const int biased = static_cast<int>(bits >> 23 & 0xff);
  char* const unsigned_out = out + (bits >> 31);
  *out = '-';
  if (bits << 1 == 0) {
    *unsigned_out = '0';
    return unsigned_out + 1;
  }
  if (biased == 0 || biased == 0xff) return FormatFloatReference(value, subnormals, out);

  const double magnitude = std::fabs(value);
  int exponent = (biased - 127) * 78913 >> 18;  // Times log10(2), rounded down.
  exponent += magnitude >= PowerOfTen(exponent + 1);
  const double scale = PowerOfTen(8 - exponent);
  const double scaled = magnitude * scale;
  auto digits = static_cast<uint32_t>(std::bit_cast<uint64_t>(scaled + 0x1p52));  // Rounded.
  const uint32_t six_digits = (digits + 500) / 1000 * 1000;

  // Six digits round-trip if they are within half an ulp. Below a power of two the ulp is halved.
  const bool halved = bits << 9 == 0 && six_digits < scaled;
  const double half_ulp =
      std::bit_cast<double>(uint64_t{1023U - 151 + biased - halved} << 52) * scale;
  const double slack = half_ulp - std::fabs(six_digits - scaled);
  if (std::fabs(slack) < kErrorBound || std::fabs(digits - scaled) > 0.5 - kErrorBound) {
    return FormatFloatReference(value, subnormals, out);
  }
  if (slack > 0) digits = six_digits;
  if (digits == 1000000000) {
    digits = 100000000;
    ++exponent;
  }
  return WriteGeneral(digits, exponent, slack > 0 ? 6 : 9, unsigned_out);
}

char* FormatDouble(double value, char* out) { return FormatRoundTrip(value, 15, 17, out); }

std::string DigitsText(double value, int digits) {
  std::array<char, kNumberBufferSize> text{};
  return {text.data(), FormatDigits(value, digits, text.data())};
}

std::string ShortestText(double value) {
  std::array<char, kNumberBufferSize> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

const char* ScanFloat(const char* begin, const char* end, float& value) {
  const char* const after = ScanShortDecimal(begin, end, value);
  return after ? after : Scan(begin, end, value);
}

const char* ScanFloat(const char* begin, const char* end, double& value) {
  return Scan(begin, end, value);
}

std::optional<double> ParseDouble(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (hex) text.remove_prefix(2);
  if (text.empty() || text.starts_with('-')) return std::nullopt;
  const char* const end = text.data() + text.size();
  double value = 0;
  if (hex) {
    const auto result = std::from_chars(text.data(), end, value, std::chars_format::hex);
    if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  } else if (ScanFloat(text.data(), end, value) != end) {
    return std::nullopt;
  }
  return negative ? -value : value;
}

}  // namespace xlatool
