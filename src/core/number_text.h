// Numbers as text, spelled as protobuf and XLA spell them, in every locale.

#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

static_assert(std::endian::native == std::endian::little, "array data is used in place");

namespace xlatool {

// The room that the functions below may use at `out`, which is more than they keep.
inline constexpr size_t kNumberRoom = 40;

// protobuf gives every subnormal float nine digits. XLA treats them like other floats.
enum class Subnormals : uint8_t { kNineDigits, kShortened };

// These write `nan`, `inf`, `-inf` or the number at `out`, and return the end.

// `%.6g` if that reads back as the same float, else `%.9g`.
char* FormatFloat(float value, Subnormals subnormals, char* out);
// The same rule applied to the letter, which the fast version falls back on and is tested against.
char* FormatFloatPlainly(float value, Subnormals subnormals, char* out);
// `%.15g` if that reads back as the same double, else `%.17g`.
char* FormatDouble(double value, char* out);
// `%.*g`
char* FormatDigits(double value, int digits, char* out);

template <class Integer>
char* FormatInteger(Integer value, char* out) {
  return std::to_chars(out, out + kNumberRoom, value).ptr;
}

inline char* Put(std::string_view text, char* out) {
  return std::copy(text.begin(), text.end(), out);
}

std::string DigitsText(double value, int digits);
// The fewest digits that read back as `value`.
std::string ShortestText(double value);

// Reads a decimal number, `inf` or `nan` from the start of [begin, end), correctly rounded.
// Returns the end of the number, or null. What is too large becomes infinite.
const char* ScanFloat(const char* begin, const char* end, float& value);
const char* ScanFloat(const char* begin, const char* end, double& value);

// All of `text` as a number. A leading `+` is allowed, and for a double also C's hex notation.
std::optional<double> ParseDouble(std::string_view text);

template <class Integer = int64_t>
std::optional<Integer> ParseInteger(std::string_view text, int base = 10) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Integer value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Unaligned little-endian access.
template <class T>
T Load(const char* data) {
  T value;
  std::memcpy(&value, data, sizeof value);
  return value;
}

template <class T>
void Store(char* data, T value) {
  std::memcpy(data, &value, sizeof value);
}

template <class T>
void AppendRaw(std::string& out, T value) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace xlatool
