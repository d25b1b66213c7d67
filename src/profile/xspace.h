// The layout of a profile (an XSpace): planes, their lines, and the programs that it holds.
// Events stay in the file.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "message/wire.h"

namespace xlatool {

// The names of a TPU's planes that show no core start with this.
inline constexpr std::string_view kPlaneOfChipPart = "#Chip";

inline constexpr double kPsPerNanosecond = 1e3;
// Times are limited to thirteen days, so that sums of a few of them do not overflow.
inline constexpr int64_t kLatestPs = int64_t{1} << 60;

// A device, or the host.
struct Plane {
  struct Line {
    std::string name;
    int64_t timestamp_ns = 0;  // The offsets of its events count from here.
    Range range;
  };
  struct EventKind {
    std::string name, display_name;
    std::vector<Range> stats;
  };

  std::vector<Line> lines;  // Each is a thread or a stream.
  absl::flat_hash_map<uint64_t, EventKind> kinds;
  // A stat's text value can also refer to one of these.
  absl::flat_hash_map<uint64_t, std::string> stat_names;
  std::vector<Range> stats;
};

// The stats of a plane or of a kind of event, by name.
class NamedStats {
 public:
  // Throws if one is damaged (core/failure.h).
  NamedStats(Window& window, const Plane& plane, std::span<const Range> stats);

  // These return 0 and "" for a stat that is absent.
  double Number(std::string_view name) const;
  std::string Text(std::string_view name) const;

 private:
  std::map<std::string, double, std::less<>> numbers_;
  std::map<std::string, std::string, std::less<>> texts_;
};

// A plane before it is read.
struct PlaneRange {
  std::string name;
  Range range;

  // Returns the " [PID]" that ends the name if the plane is from a subprocess, and else "".
  std::string process() const;
};

// What the profiler says about its own work.
struct ProfilerMessages {
  std::vector<std::string> errors, warnings;
};

// These throw if the profile is damaged (core/failure.h).
std::vector<PlaneRange> ListPlanes(Window& window);
ProfilerMessages ReadProfilerMessages(Window& window);
Plane ReadPlane(Window& window, const PlaneRange& plane);
[[noreturn]] void ThrowAsDamaged(const Window& window, uint64_t offset, std::string_view part);

// Whether the first bytes of a file are those of a profile.
bool StartsAsProfile(std::string_view head);

// A profile calls a program `NAME(ID)`.
struct ProgramName {
  std::string name;
  uint64_t id = 0;
};

std::optional<ProgramName> ParseProgramName(std::string_view text);

struct HeldProgram {
  ProgramName name;
  Bytes proto;          // An HloProto, after optimization.
  std::string process;  // As in PlaneRange. Each process gives out its own ids.
};

// Returns each program that was loaded, whether or not it ran, in the order of their ids.
absl::StatusOr<std::vector<HeldProgram>> HeldPrograms(const Bytes& profile);

}  // namespace xlatool
