// Edits that add no parameter, and so also work within a call, a fusion, a loop or a branch. None
// changes how often a loop runs, or what a reduction or a sort applies. Errors are thrown.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// A replacement for an instruction.
struct Substitution {
  enum class Kind : uint8_t {
    kSource,  // An earlier value of the same shape, from which it is computed.
    kFill,    // A constant.
    kCallee,  // One run of its first callee.
  };

  Place place;
  Kind kind;
  int32_t source = 0;
};

// Lists replacements of instructions by the nearest value of their shape behind that operand.
std::vector<Substitution> Bypasses(const Module& module, size_t operand);
// These list the kFill and the kCallee replacements, for instructions outside the entry.
std::vector<Substitution> Fills(const Module& module);
std::vector<Substitution> InnerCallers(const Module& module);

Edited SubstituteOrThrow(const Module& module, std::span<const Substitution> substitutions);

// Moves a part of a call or a fusion out into the entry, where edges can be cut.
struct Peeling {
  int32_t caller;  // Its position in the entry.
  int32_t value;   // Its position in the callee.
  // If set, the callee computes only that value. Otherwise the value becomes a new parameter.
  bool becomes_root;
};

std::vector<Peeling> Peelings(const Module& module);
Edited Peel(const Module& module, const Peeling& peeling);

}  // namespace xlatool::reduce
