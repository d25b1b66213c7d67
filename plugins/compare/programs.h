// How differences between programs are reported.

#pragma once

#include <string>

#include "document/comparer.h"
#include "hlo/diff.h"
#include "memory/profile.h"

namespace xlatool {

Json ChangeJson(const ProgramChange& change);

// "+2 multiply, -1 add"
std::string OpcodeDeltaText(const ProgramDiff& diff);
Json OpcodeDeltaJson(const ProgramDiff& diff);

// Adds a line for the sizes that differ, and returns all deltas.
Json AddMemoryDeltas(const MemoryProfile& a, const MemoryProfile& b, const std::string& indent,
                     Comparison& result);

// Adds lines for the changes, grouped by source line.
void AddChangeLines(const ProgramDiff& diff, const CompareOptions& options,
                    const std::string& indent, Comparison& result);

}  // namespace xlatool
