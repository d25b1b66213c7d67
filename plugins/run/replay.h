// The options with which the commands of this plugin say what to run, and on which arguments.

#pragma once

#include "answers/replay.h"
#include "cli/chips.h"

namespace xlatool {

inline Parameter RandomOption() {
  return Option("random", "SEED", "Make up arguments that suit how the program uses them");
}

inline Parameter FlushFlag() {
  return Flag("flush-subnormals", "Treat subnormal floats as 0, as XLA's CPU does");
}

inline Parameter RoundingChipOption() {
  return ChipOption("Round the f32 operands of products as this chip does");
}

inline Parameter MaxIterationsOption() {
  return Option("max-iterations", "N",
                "Stop after this many iterations of all loops; by default 10000000");
}

inline Parameter MaxMemoryOption() {
  return Option("max-memory", "SIZE",
                "Refuse a program that needs more; by default all that there is");
}

inline Parameter MaxSecondsOption() {
  return Option("max-seconds", "N",
                "Refuse a program whose estimated time is longer; by default 7200");
}

// Returns whether files of arrays follow the first INPUT, or --random is given. Both is an error.
absl::StatusOr<bool> HasOwnInputs(const Arguments& args);
// Returns the error for a dump that has no recorded arguments, when none are given either.
absl::Status LacksSnapshots(const std::string& input);

absl::StatusOr<ReplayOptions> ReplayOptionsFrom(const Arguments& args);

// Opens a replay as the options say, and logs its notes at once, before long work begins.
absl::StatusOr<Replay> OpenReplay(const Arguments& args, const RecordedRun& run,
                                  bool needs_arguments = true);

// Writes the results to --output.
absl::Status WriteResults(const Arguments& args, const std::string& path, std::vector<Part> results,
                          Report& report);

}  // namespace xlatool
