// A program's arguments, as a framework's user thinks of them.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/launch.h"
#include "hlo/ir/module.h"

namespace xlatool {

// One parameter of the entry. It points into the module.
struct Argument {
  int64_t number;
  std::string_view label;  // The framework's name, if there is one.
  const Shape* shape;
  // With the user's axis names if the module has them, else as HLO spells it. Empty if none.
  std::string sharding;
  bool is_donated = false;

  // Returns a text such as "argument 2 (x)".
  std::string Title() const;
};

std::vector<Argument> ArgumentsOf(const Module& module);

// Returns a parameter's op_name, or "" if that is one of the markers that TensorFlow and
// PyTorch/XLA give to every parameter.
std::string_view ArgumentLabel(const Instruction& parameter);

// Returns the label, such as "params['w']", or else a name such as "arg.3".
std::string ArgumentName(const Module& module, int64_t number);

}  // namespace xlatool
