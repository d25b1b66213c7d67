// Where the time went in the profiles of one or more hosts.

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profile/program.h"
#include "profile/timeline.h"
#include "profile/xspace.h"
#include "report/json.h"
#include "report/verdict.h"

namespace xlatool {

inline constexpr double kPsPerSecond = 1e12;
// Work that is handed to other threads is ignored below this share of the self time.
inline constexpr double kNegligibleHandOff = 0.05;
inline constexpr char kNoInstruction[] = "(no instruction)";

// One instruction's time, added over all threads, devices and hosts.
struct InstructionTime {
  const ProfiledProgram* program;
  std::string name;
  // The place is in the module of the program's sources. It is unset if that lacks the instruction.
  std::optional<Place> place;
  // The name is that of a kernel in a command buffer, whose instruction is not certain.
  bool is_kernel = false;
  int64_t calls = 0;
  double self_ps = 0;
  // On a CPU, an upper bound on how long its work went on in other threads after its own events.
  double handed_off_ps = 0;
  // For a collective, the part of its time in which its device did not compute.
  double exposed_ps = 0;
  // For the end of an async operation on a TPU, the time from the beginning of its start.
  double in_flight_ps = 0;
  // The work that was done within the self time. It is unset if that is not known.
  std::optional<Cost> cost;
};

struct DeviceTime {
  std::string name;
  Occupation occupation;
  ProfiledChip chip;
  // The events were sums without starts, so neither idle time nor overlap is known.
  bool is_aggregated = false;
};

struct ProfileTimes {
  std::vector<std::unique_ptr<ProfiledProgram>> programs;  // The programs that ran.
  std::vector<InstructionTime> instructions;
  double unassigned_ps = 0;  // Work that belongs to no instruction.
  std::vector<DeviceTime> devices;
  std::vector<std::string> warnings;
  std::vector<Gap> gaps;  // What the profiler failed to record.

  double total_ps() const;
  // Returns the GPU or TPU that all devices which name their chip have in common, if there is one.
  std::optional<ProfiledChip> chip() const;
};

absl::StatusOr<ProfileTimes> MeasureProfiles(std::span<const Bytes> files, FrameChoice frame);

// Drops all time but that of the programs whose name or id matches. It is an error if none does.
absl::Status KeepPrograms(const std::string& pattern, ProfileTimes& times);

std::string TimeText(double ps);
Json Nanoseconds(double ps);

}  // namespace xlatool
