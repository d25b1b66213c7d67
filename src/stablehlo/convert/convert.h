// Converts StableHLO to a Module. These functions, and `Module::with_sizes`, never throw.

#pragma once

#include <memory>

#include "hlo/ir/module.h"
#include "stablehlo/tree/tree.h"

namespace xlatool::stablehlo {

// An error names the op and its line. If the program has symbolic sizes, they stay `?`, and the
// module keeps the tree for its `with_sizes`.
absl::StatusOr<Module> Convert(std::shared_ptr<const Tree> tree, std::string_view entry = "");

// Returns each `entry` to pass to Convert: the candidates if there are several, and otherwise "".
std::vector<std::string_view> EntriesOf(const Tree& tree);

// Reads and converts one whole program, given as bytecode or as plain text.
absl::StatusOr<Module> ReadProgram(const Bytes& bytes);

}  // namespace xlatool::stablehlo
