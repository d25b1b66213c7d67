// Placeholders for the instructions and computations that an excerpt refers to but lacks. Each is a
// custom call with a reserved target, so it is still recognized after printing and parsing.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/builder.h"

namespace xlatool {

inline constexpr std::string_view kPlaceholderTarget = "missing_from_excerpt";

// A missing parameter cannot be a custom call, so it is recognized by this prefix of its name.
inline constexpr std::string_view kPlaceholderParameter = "missing_parameter";

// Adds a placeholder and returns its position. If `shape` is null, it gets `opaque[]`.
int32_t AddPlaceholder(std::string_view name, const SharedShape* shape, ModuleStorage& storage,
                       ComputationBuilder& computation);

// Returns a placeholder computation with the signature that `caller` requires of that callee.
ComputationBuilder PlaceholderCallee(const Site& caller, size_t callee, ModuleStorage& storage);

bool IsPlaceholder(const Instruction& instruction);
bool IsPlaceholder(const Computation& computation);
// Whether the instruction is a placeholder or belongs to a placeholder computation.
bool IsPartOfPlaceholder(const Module& module, Place place);

// Returns a summary such as "2 computations (f, g); 1 operand (a)", or "" for a complete module.
std::string DescribeMissingParts(const Module& module);

}  // namespace xlatool
