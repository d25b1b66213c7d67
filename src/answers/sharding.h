// How a program's arrays lie on its devices, what the devices send, and why.

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "answers/chip_choice.h"
#include "answers/collective_causes.h"
#include "answers/collective_times.h"
#include "answers/placed_arrays.h"
#include "answers/ranking.h"
#include "answers/step_time.h"

namespace xlatool {

// The figures of some collectives, for one device in one run of the program.
struct Traffic {
  double sent_bytes = 0, runs = 0;
  bool is_in_unknown_loop = false;
  // The parts of the bytes beside which other work is scheduled, and beside which none is.
  double overlapped_bytes = 0, blocking_bytes = 0;
  NetworkTime least;  // It is 0 without a chip.
  std::optional<MeasuredTime> measured;
  double measured_bytes = 0;  // The part of the bytes that `measured` is for.

  // Adds that share of another's bytes and times, but not its runs.
  void AddShare(const Traffic& other, double share);
};

struct ExplainedCollective {
  std::string instruction;
  std::string_view kind;
  std::optional<std::vector<std::string>> axes;
  std::optional<int64_t> group_size;  // A permutation has none.
  std::optional<bool> is_overlapped;
  Traffic traffic;
  CollectiveCause cause;
  std::vector<std::string> because;
  std::vector<ExplainedPart> parts;  // The largest is first, and gives the collective its source.
};

// The collectives of one source line that have the same kind, axes and cause.
struct TrafficLine {
  std::string source, short_source;
  std::string_view kind;
  std::optional<std::vector<std::string>> axes;
  std::optional<int64_t> group_size;
  CollectiveCause cause;
  std::vector<std::string> because, shortly_because;
  Traffic traffic;
};

// It holds no pointers into the module.
struct ShardingAnswer {
  std::string title, module, path;
  DeviceLayout layout;
  // Before partitioning, the collectives are only those that the user wrote.
  bool is_partitioned = false;
  std::vector<PlacedArray> arrays;
  std::vector<ExplainedCollective> collectives;  // In the order of execution.
  std::vector<TrafficLine> lines;                // Those that send most are first.
  std::vector<Clash> clashes;                    // The dearest is first.
  Traffic total;
  // Before partitioning, at how many places propagation expects these.
  int64_t expected_gathers = 0, expected_sums = 0;
  std::optional<Chip> chip;      // It is set only if its links are known.
  std::optional<StepTime> step;  // It needs a chip and a partitioned module.
  bool has_profile = false;
  std::vector<std::string> notes;
  std::vector<Gap> gaps;
};

// A remedy is looked for for this many clashes of a program.
inline constexpr size_t kMostAdvisedClashes = 3;

struct ShardingQuestion {
  FrameChoice frame;
  std::shared_ptr<const ChipChoice> chips;      // It may be null.
  std::shared_ptr<const ProfileTimes> profile;  // It may be null.
};

// `input` is the same program before partitioning, which has the names and the constraints. It may
// be null, and is not used if the module is not partitioned itself.
absl::StatusOr<ShardingAnswer> ShardingOfModule(const Module& module, const std::string& path,
                                                const Module* input,
                                                const ShardingQuestion& question);

// The times are those of `profile`, if that is not empty, or else of the input if it is a profile.
absl::StatusOr<Ranking<ShardingAnswer>> ShardingOfInput(const Contents& contents,
                                                        const ProgramChoice& choice,
                                                        const ChipChoice& chips,
                                                        const std::string& profile = "");

}  // namespace xlatool
