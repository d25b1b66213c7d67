// Shrinks a program for as long as a test still passes on it.

#pragma once

#include <cstdint>
#include <string_view>

#include "isolate/specimen.h"

namespace xlatool {

// An error from a function ends the reduction.
class Trials {
 public:
  virtual ~Trials() = default;

  // Whether it still shows the fault. It has passed the verifier, and no equal one came before.
  virtual absl::StatusOr<bool> Passes(const Specimen& candidate) = 0;
  // For each that passed. The last is the smallest.
  virtual absl::Status Keep(const Specimen& best) = 0;
  // A kind of edit, such as "dropping outputs", has ended and has helped.
  virtual void AfterPhase(std::string_view name) = 0;
};

// The original has passed the verifier and the test. It ends when no edit helps.
absl::Status Reduce(Specimen original, Trials& trials, const eval::RunOptions& options);

}  // namespace xlatool
