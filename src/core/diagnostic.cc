#include "core/diagnostic.h"

#include <algorithm>

namespace xlatool {
namespace {

constexpr size_t kContext = 70;

std::string Excerpt(std::string_view text) {
  std::string spaced(text);
  std::replace_if(spaced.begin(), spaced.end(), IsSpace, ' ');
  return Printable(spaced);
}

}  // namespace

absl::Status ErrorAt(const TextPlace& place, std::string_view cause) {
  std::string_view before = place.before.substr(place.before.rfind('\n') + 1);
  const std::string_view after = LineFrom(place.after, 0);
  const bool cut = before.size() > kContext;
  if (cut) before.remove_prefix(before.size() - kContext);
  const std::string left = Cat(cut ? "..." : "", Excerpt(before));

  const size_t advice = LineEnd(cause, 0);
  return Error(place.name, ":", place.line, ":", place.column, ": ", cause.substr(0, advice),
               "\n  ", left, Excerpt(after.substr(0, kContext)),
               after.size() > kContext ? "..." : "", "\n  ", std::string(Width(left), ' '), "^",
               cause.substr(advice));
}

absl::Status ErrorInText(std::string_view name, std::string_view text, size_t offset,
                         std::string_view cause) {
  const std::string_view before = text.substr(0, offset);
  const uint64_t line = 1 + std::count(before.begin(), before.end(), '\n');
  return ErrorAt(
      {name, line, before.size() - before.rfind('\n'), before, text.substr(before.size())}, cause);
}

}  // namespace xlatool
