// A program that is being reduced for a bug report, with the values that it runs on.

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
  // They are in the form that ArgumentsAsLoadedOrThrow returns.
  std::optional<eval::Inputs> arguments;
  // For each of those arrays, whether it is random because the real one could not be computed.
  std::vector<bool> is_made_up;
  // The backend's result. It is dropped by the first edit after which the backend might give
  // another.
  std::optional<Literal> recorded;
};

// Returns the specimen that a reduction starts from, or an error if the module has symbolic sizes
// or breaks a rule. `inputs` and `recorded` may be null.
absl::StatusOr<Specimen> OriginalSpecimen(const Module& module, const eval::Inputs* inputs,
                                          const Literal* recorded);

// Returns the edited module, with the values that its parameters have in a run of `before`.
Specimen WithValuesOrThrow(reduce::Edited edited, const Specimen& before,
                           const eval::RunOptions& options);

// Returns how many iterations a loop of the entry computation makes.
int64_t IterationsOrThrow(const Specimen& specimen, int32_t loop, const eval::RunOptions& options);

// Whether it runs to its end with short loops only. If it has no arguments, it gets random ones.
bool CanRun(const Specimen& specimen, eval::RunOptions options);

// Returns a hash of everything by which a test could tell two specimens apart.
Hash128 HashOrThrow(const Specimen& specimen);

}  // namespace xlatool
