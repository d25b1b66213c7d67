// The values that a run computes: its results, one instruction's value, or statistics of all.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "answers/array_stats.h"
#include "answers/replay.h"
#include "eval/trace/values.h"

namespace xlatool {

struct ComputedValues {
  std::vector<Part> parts;  // They are named as a snapshot's results are.
  std::vector<std::string> notes;
};

absl::StatusOr<ComputedValues> ComputeResults(const Replay& replay);

// `wanted` is an instruction's name, or a source line such as "model.py:12". The value is that of
// the given iterations of the loops around it, or else the last.
absl::StatusOr<ComputedValues> ComputeValue(const Replay& replay, const std::string& wanted,
                                            const std::optional<Index>& iterations);

// Returns the statistics of every instruction, in the order in which they first ran.
inline absl::StatusOr<Observed<std::vector<eval::ValueStats>>> TraceAllValues(
    const Replay& replay) {
  return replay.Observe<std::vector<eval::ValueStats>>({.all = true}, eval::TraceValues);
}

// Gives one of those the name and the shape of its array, such as "sort.1{0}".
ArrayStats StatsWithName(const Module& module, const eval::ValueStats& value);

}  // namespace xlatool
