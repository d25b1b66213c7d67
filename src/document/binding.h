// Which of the arrays that a user gives goes to which of a module's parameters.

#pragma once

#include <string>
#include <vector>

#include "document/document.h"
#include "document/format.h"

namespace xlatool {

// One array of a parameter.
struct ArgumentSlot {
  std::string name;  // "arg.2", or "arg.0.1" in a tuple.
  std::string label;
  Shape shape;
};

std::vector<ArgumentSlot> ArgumentSlots(const Module& module);

struct Binding {
  std::vector<std::string> sources;  // For each slot, a FILE or FILE:NAME that holds one array.
  std::vector<std::string> notes;
};

// An array goes to the slot whose name or label is its key, or its file's name. The others fill
// the remaining slots in order. `module_path` is for errors.
absl::StatusOr<Binding> BindArrays(const std::vector<ArgumentSlot>& slots,
                                   const std::vector<std::string>& files,
                                   const ReadOptions& options, const std::string& module_path);

// Opens the array at `source`, checks that it can stand where `wanted` is, and gives it that
// shape's layout and bounds. `role` names the place in errors.
absl::StatusOr<Literal> LoadArrayAs(const std::string& source, const Shape& wanted,
                                    ReadOptions options, const std::string& role);

}  // namespace xlatool
