// Edits of the entry, where any edge can be cut: what it carried becomes a parameter.

#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "hlo/reduce/rewriter.h"

namespace xlatool::reduce {

// Instructions are named by their positions in the entry.
struct EntryEdit {
  std::set<int32_t> removed;
  // What nothing uses any more becomes an output, and does not go with its users.
  bool keeps_dead_ends = false;
  std::set<size_t> dropped_outputs;  // By their numbers among the result's parts.
  std::vector<int32_t> added_outputs;
  // One run of the callee with that number stands for the call, fusion, loop or conditional. A
  // loop's condition becomes an output, and its body runs as well.
  std::map<int32_t, size_t> unwrapped;
  // The loop starts from the state that it had in that iteration.
  std::map<int32_t, int64_t> skipped;
};

// Afterwards each parameter is an array that is used, and the result is one output or a tuple of
// them. The module has passed the verifier.
Edited EditEntry(const Module& module, const EntryEdit& edit);

// That form for a module that has been edited elsewhere, and has the parameters that it had.
Edited Tidied(const Module& module);

// The positions of the outputs, in a module that EditEntry has made.
Positions OutputsOf(const Module& module);

}  // namespace xlatool::reduce
