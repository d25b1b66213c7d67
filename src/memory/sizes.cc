#include "memory/sizes.h"

#include <cmath>

#include "core/number_text.h"
#include "core/strings.h"

namespace xlatool {

std::optional<int64_t> ParseReportedSize(std::string_view text) {
  constexpr std::string_view kUnits = "BKMGT";
  constexpr int kBitsPerUnit = 10;
  double value = 0;
  const char* const end = ScanFloat(text.data(), text.data() + text.size(), value);
  if (!end) return std::nullopt;
  const std::string_view unit = Trim(text.substr(end - text.data()));
  const char letter = unit.empty() ? 'B' : unit[0];
  const size_t power = kUnits.find(letter == 'k' ? 'K' : letter);
  if (power == std::string_view::npos) return std::nullopt;
  const double bytes = std::ldexp(value, kBitsPerUnit * static_cast<int>(power));
  if (!(bytes >= 0 && bytes <= static_cast<double>(kMostBytes))) return std::nullopt;
  return std::llround(bytes);
}

}  // namespace xlatool
