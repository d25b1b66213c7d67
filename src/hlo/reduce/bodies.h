// Edits that cut no edge, and so also work within a call, a fusion, a loop or a branch. None
// changes how often a loop runs, nor what a reduction or a sort applies to its elements.

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// What is to stand for an instruction.
struct Substitution {
  enum class Kind : uint8_t {
    kSource,  // A value of the same shape from which it is computed.
    kFill,    // A constant.
    kCallee,  // One run of its first callee.
  };

  Place place;
  Kind kind;
  int32_t source = 0;
};

// Each with the nearest source behind that operand.
std::vector<Substitution> Bypasses(const Module& module, size_t operand);
// These two are for outside the entry.
std::vector<Substitution> Fills(const Module& module);
std::vector<Substitution> InnerCallers(const Module& module);

Edited Substitute(const Module& module, std::span<const Substitution> substitutions);

// Moves a part of a call or a fusion out into the entry, where edges can be cut.
struct Peeling {
  int32_t caller;  // In the entry.
  int32_t value;   // In its callee.
  // Only that value is still computed within. Otherwise it is the one that comes from outside.
  bool becomes_root;
};

std::vector<Peeling> Peelings(const Module& module);
Edited Peel(const Module& module, const Peeling& peeling);

}  // namespace xlatool::reduce
