// Finds the instructions that errors and warnings quote in the middle of a line.

#pragma once

#include <optional>
#include <string_view>

namespace xlatool {

struct QuotedInstruction {
  size_t start, end;
  bool lacks_attributes;  // The line stops inside one.
};

// The first that starts at or after `from`. It has a shape and whole operands, and may lack a name.
std::optional<QuotedInstruction> FindQuotedInstruction(std::string_view text, size_t from);

}  // namespace xlatool
