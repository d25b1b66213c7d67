// A program on its way to a bug report, with the values that it runs on.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/hasher.h"
#include "eval/plan/interpreter.h"
#include "hlo/reduce/rewriter.h"

namespace xlatool {

struct Specimen {
  Module module;
  std::optional<eval::Inputs> arguments;  // As ArgumentsAsLoaded gives them.
  // For each of those arrays: it is random, as the real one could not be computed.
  std::vector<bool> is_made_up;
  // The backend's result. It goes with the first edit after which the backend might give another.
  std::optional<Literal> recorded;
};

// These throw their errors.

// The edited module, with the values that its parameters stand for in a run of `before`.
Specimen WithValues(reduce::Edited edited, const Specimen& before, const eval::RunOptions& options);

// How many iterations a loop of the entry makes.
int64_t IterationsOf(const Specimen& specimen, int32_t loop, const eval::RunOptions& options);

// On random arguments if it has none, and with short loops only.
bool CanRun(const Specimen& specimen, eval::RunOptions options);

// Of all that a test could tell apart.
Hash128 HashOf(const Specimen& specimen);

}  // namespace xlatool
