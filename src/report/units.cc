#include "report/units.h"

#include <array>
#include <cmath>

#include "core/number_text.h"

namespace xlatool {
namespace {

constexpr std::string_view kPrefixes = "kMGTPEZY";
constexpr double kThousand = 1000, kLargestInteger = 9.2e18;

// Divides by 1000 until three digits are left, at most `most` times. Returns how often.
size_t ScaleDown(double& value, size_t most) {
  size_t steps = 0;
  for (; std::abs(value) >= kThousand - 0.5 && steps < most; ++steps) value /= kThousand;
  return steps;
}

std::string ThreeDigits(double value) {
  const double size = std::abs(value);
  if (size >= 99.95) return Fixed(value, 0);
  return Fixed(value, size >= 9.995 ? 1 : 2);
}

}  // namespace

std::string HumanCount(double count) {
  const size_t steps = ScaleDown(count, kPrefixes.size());
  return steps == 0 ? Fixed(count, 0)
                    : Cat(ThreeDigits(count), " ", kPrefixes.substr(steps - 1, 1));
}

std::optional<double> ParseCount(std::string_view text) {
  const size_t prefix = text.empty() ? std::string_view::npos
                                     : Upper(kPrefixes).find(absl::ascii_toupper(text.back()));
  const bool has_prefix = prefix != std::string_view::npos;
  const std::optional<double> number = ParseDouble(text.substr(0, text.size() - has_prefix));
  if (!number || !std::isfinite(*number)) return std::nullopt;
  return *number * (has_prefix ? std::pow(kThousand, prefix + 1) : 1);
}

std::optional<double> ParseByteCount(std::string_view text) {
  const std::string upper = Upper(text);
  std::string_view number = upper;
  if (!ConsumeSuffix(number, "IB")) ConsumeSuffix(number, "B");
  double scale = 1;
  for (const auto& [unit, shift] : {std::pair("K", 10), {"M", 20}, {"G", 30}, {"T", 40}}) {
    if (scale == 1 && ConsumeSuffix(number, unit)) scale = std::ldexp(1, shift);
  }
  const std::optional<double> count = ParseCount(Lower(Trim(number)));
  if (!count) return std::nullopt;
  return *count * scale;
}

std::string HumanByteCount(double bytes) {
  if (std::abs(bytes) < kLargestInteger) return HumanBytes(std::llround(bytes));
  return Cat(HumanCount(bytes), "B");
}

std::string HumanSeconds(double seconds) {
  constexpr std::array kUnits = {" ns", " us", " ms", " s"};
  constexpr double kNanosecond = 1e-9;
  double value = seconds / kNanosecond;
  const size_t steps = ScaleDown(value, kUnits.size() - 1);
  return seconds == 0 ? "0" : Cat(ThreeDigits(value), kUnits[steps]);
}

std::string Percentage(double part, double whole) {
  return whole > 0 ? Cat(Fixed(100 * part / whole, 0), "%") : "";
}

std::string ErrorText(double error) {
  constexpr double kPercent = 100, kLeastShown = 1e-3, kLeastWhole = 0.1, kMostShown = 10;
  if (error < kLeastShown || error >= kMostShown) return DigitsText(error, 2);
  return Cat(error < kLeastWhole ? DigitsText(error * kPercent, 2) : Fixed(error * kPercent, 0),
             "%");
}

Json WholeNumber(double number) {
  return std::abs(number) < kLargestInteger ? Json(static_cast<int64_t>(std::llround(number)))
                                            : Json(number);
}

}  // namespace xlatool
