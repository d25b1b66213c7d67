// A rule of `check`. Each is one file of this folder, which registers it.

#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "answers/steps.h"
#include "check/figures.h"
#include "check/finding.h"
#include "check/subject.h"
#include "core/registry.h"

namespace xlatool {

// All that was given to `check` at once.
struct Job {
  FrameChoice frame;
  std::vector<std::vector<Program>> dumps;  // Each folder is taken for one host's.
  std::vector<StepsAnswer> profiles;
  Budget budget;
  std::vector<ProgramFigures> figures;  // They are measured only for a budget or a baseline.
};

// A rule has one or more of the three functions. An error means that the input could not be read.
struct Rule {
  std::string_view name;
  // Its finding stops the job or the build, and so comes before those that only cost something.
  bool is_fatal = false;
  // This needs only the answer of `memory`, which shows its findings too.
  void (*of_memory)(const MemoryAnswer& memory, Findings& findings) = nullptr;
  absl::Status (*of_program)(const Subject& subject, Findings& findings) = nullptr;
  absl::Status (*of_job)(const Job& job, Findings& findings) = nullptr;
};

}  // namespace xlatool
