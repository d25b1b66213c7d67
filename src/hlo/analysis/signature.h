// What a program takes and where it runs, as a framework's user thinks of it.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/launch.h"
#include "hlo/ir/module.h"

namespace xlatool {

// It points into the module.
struct Argument {
  int64_t number;
  std::string_view label;  // The framework's name, if there is one.
  const Shape* shape;
  // With the user's axis names if the module has them, else as HLO spells it. Empty if none.
  std::string sharding;
  bool is_donated = false;

  // "argument 2 (x)"
  std::string Title() const;
};

std::vector<Argument> ArgumentsOf(const Module& module);

// A parameter's op_name, unless that is one of the markers that TensorFlow and PyTorch/XLA give
// to all alike.
std::string_view ArgumentLabel(const Instruction& parameter);

// "params['w']", else "arg.3".
std::string ArgumentName(const Module& module, int64_t number);

}  // namespace xlatool
