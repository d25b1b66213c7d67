// Runs a LaneProgram block by block, on one thread. Errors are thrown (core/failure.h).

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "eval/lanes/program.h"
#include "eval/tensor/copy.h"

namespace xlatool::eval {

// This is chosen so that a few registers fit in the L1 cache.
inline constexpr int64_t kBlockLanes = 1024;

// Returns elements as lanes, either in `room` or where they already were.
const void* ReadLanes(const Walker& from, const ElementType& type, int64_t first, int64_t count,
                      void* room);
void WriteLanes(const void* lanes, const ElementType& type, const Walker& to, int64_t first,
                int64_t count);

class LaneRunner {
 public:
  // A block has at most `capacity` lanes.
  LaneRunner(const LaneProgram& program, int64_t capacity);
  LaneRunner(const LaneRunner&) = delete;

  int64_t capacity() const { return capacity_; }

  // The walker's elements must have the input's type.
  void Load(size_t input, const Walker& from, int64_t first, int64_t count);
  // Sets an input without copying. The lanes must not change until the program has run.
  void Point(size_t input, const void* lanes) { lanes_[program_.inputs()[input]] = lanes; }
  // Makes an output of the last run an input of the next. Both must have the same type.
  void FeedBack(size_t output, size_t input, int64_t count);

  // Has the operation that computes an output write it to `lanes`, and not to a register.
  void Aim(size_t output, char* lanes) { homes_[program_.outputs()[output]] = lanes; }

  void Run(int64_t count);
  // Runs a single operation. Its operands stay readable until the next one runs.
  void Run(const LaneProgram::Operation& operation, int64_t count);

  const void* LanesOf(LaneProgram::Value value) const { return lanes_[value]; }
  void Store(size_t output, const Walker& to, int64_t first, int64_t count) const;

 private:
  char* RegisterOf(LaneProgram::Value value) { return homes_[value]; }
  void RunFallback(int64_t count);

  static constexpr size_t kAlignment = 64, kSmallBytes = 512;

  const LaneProgram& program_;
  int64_t capacity_;
  alignas(kAlignment) char small_[kSmallBytes];
  std::unique_ptr<char[]> large_;
  // Both are indexed by value: where it is written, and where it now is.
  absl::InlinedVector<char*, 32> homes_;
  absl::InlinedVector<const void*, 32> lanes_;
};

}  // namespace xlatool::eval
