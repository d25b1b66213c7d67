// Finds the StableHLO programs in text that has other things too: a log, or a Python string.

#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/module.h"

namespace xlatool {

// The offset at which a program starts, in a line from `from` on, or npos.
size_t FindProgram(std::string_view text, size_t from);

// `notes` get what the user should hear.
absl::StatusOr<std::vector<Module>> ReadPrograms(const Bytes& text, std::set<std::string>& notes);

}  // namespace xlatool
