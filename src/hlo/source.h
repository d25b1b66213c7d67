// From an instruction to the user's source.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/module.h"

namespace xlatool {

// The views point into the module.
struct SourceLine {
  std::string_view file, function;
  int64_t line = 0;

  // "file:line", or "" if there is no file.
  std::string ToString() const { return file.empty() ? "" : Cat(file, ":", line); }
};

// Innermost first, and at most `most`. A fusion without a source has that of what it computes.
std::vector<SourceLine> CallStack(const Module& module, const Instruction& instruction,
                                  size_t most = 100);

// The innermost line as text.
std::string SourceOf(const Module& module, const Instruction& instruction);

// The framework's name for the operation.
std::string_view OpNameOf(const Instruction& instruction);

}  // namespace xlatool
