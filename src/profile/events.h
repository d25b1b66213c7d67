// The events of one plane of a profile, reduced to when which instruction ran.

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "profile/xspace.h"

namespace xlatool {

enum class DeviceKind : uint8_t { kCpu, kGpu, kTpu };

DeviceKind KindOfPlane(std::string_view name);

// In picoseconds, from a time that is the same for the whole plane.
struct Span {
  // The subjects of what belongs to no instruction.
  static constexpr int32_t kOtherWork = -1, kOtherCopy = -2;

  int64_t start, end;
  int32_t subject;  // In PlaneEvents::instructions, unless it is negative.
  int32_t device;   // On a CPU, which of its devices. Else 0.
};

struct EventInstruction {
  ProgramName program;
  std::string name;
  int64_t events = 0;
  // On a GPU, how often the rarest of its kernels ran. It cannot have been called more often.
  int64_t rarest_kernel = 0;
};

struct PlaneEvents {
  DeviceKind kind;
  std::vector<EventInstruction> instructions;
  std::vector<std::vector<Span>> lines;  // In the order of the file.
  // On a CPU, an instruction can hand its work to other threads, and its event ends there. These go
  // from that end to the mark that it is done, which may come later than the truth.
  std::vector<Span> handed_off;
};

// It fails as core/failure.h describes.
PlaneEvents ReadEvents(Window& window, const Plane& plane);

}  // namespace xlatool
