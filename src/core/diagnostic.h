// Errors that point into text: `NAME:LINE:COLUMN: cause`, the line, and a caret.

#pragma once

#include <cstdint>
#include <string_view>

#include "core/status.h"

namespace xlatool {

struct TextPlace {
  std::string_view name;
  uint64_t line;
  uint64_t column;          // From 1, in bytes.
  std::string_view before;  // Text that ends at the place. Only its last line is shown.
  std::string_view after;   // Text that starts at the place. Only its first line is shown.
};

// Lines of `cause` after the first are advice, and follow the caret.
absl::Status ErrorAt(const TextPlace& place, std::string_view cause);

// The same, for an offset in text that is in memory as a whole.
absl::Status ErrorInText(std::string_view name, std::string_view text, size_t offset,
                         std::string_view cause);

}  // namespace xlatool
