// How differences between programs are reported.

#pragma once

#include <string>

#include "document/comparer.h"
#include "document/program_memory.h"
#include "hlo/analysis/diff.h"

namespace xlatool {

Json ChangeJson(const ProgramChange& change);

// "+2 multiply, -1 add"
std::string OpcodeDeltaText(const ProgramDiff& diff);
Json OpcodeDeltaJson(const ProgramDiff& diff);

// By how much each of `memory`'s figures went up.
struct MemoryDelta {
  bool is_estimate = false;
  MemoryTotals totals;
  int64_t peak_bytes = 0;
  bool is_known = true;  // Not if sizes are symbolic.

  void Add(const MemoryDelta& other);
  std::string ToString() const;
  Json ToJson() const;
};

// If only one side has an assignment, both are estimated. Their warnings become notes.
MemoryDelta MemoryDeltaOf(const ProgramMemory& a, const ProgramMemory& b, Comparison& result);

// Adds a note if either module has constants without data, and returns whether it did.
bool NoteElidedConstants(const std::string& title, const Module& a, const Module& b,
                         Comparison& result);

// Adds lines for the changes, grouped by source line.
void AddChangeLines(const ProgramDiff& diff, const CompareOptions& options,
                    const std::string& indent, Comparison& result);

}  // namespace xlatool
