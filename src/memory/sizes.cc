#include "memory/sizes.h"

#include <cmath>

#include "core/limits.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace xlatool {

std::optional<int64_t> ParseReportedSize(std::string_view text) {
  constexpr std::string_view kUnits = "BKMGTP";
  constexpr int kBitsPerUnit = 10;
  double value = 0;
  const char* const end = ScanFloat(text.data(), text.data() + text.size(), value);
  if (!end) return std::nullopt;
  const std::string_view unit = Trim(text.substr(end - text.data()));
  const bool is_bare = unit.empty() || !IsLetter(unit[0]) || unit.starts_with("byte");
  const char letter = is_bare ? 'B' : unit[0];
  const size_t power = kUnits.find(letter == 'k' ? 'K' : letter);
  if (power == std::string_view::npos) return std::nullopt;
  const double bytes = std::ldexp(value, kBitsPerUnit * static_cast<int>(power));
  if (!(bytes >= 0 && bytes <= static_cast<double>(kMostBytes))) return std::nullopt;
  return std::llround(bytes);
}

// Stated sizes have three or four digits. A small one, such as "1.5K", has only two.
bool RoundsTo(std::optional<int64_t> exact, int64_t stated) {
  constexpr int64_t kOnePercent = 100, kHalfATenthOfKiB = 52;
  const int64_t slack = stated / kOnePercent + (std::cmp_less(stated, kKiB) ? 0 : kHalfATenthOfKiB);
  return exact && std::abs(*exact - stated) <= slack;
}

}  // namespace xlatool
