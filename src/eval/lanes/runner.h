// Runs a LaneProgram on one block of elements after another. One thread uses it.

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "absl/container/inlined_vector.h"
#include "eval/lanes/program.h"
#include "eval/tensor/copy.h"

namespace xlatool::eval {

// A handful of registers of this many lanes fit in the first cache.
inline constexpr int64_t kBlockLanes = 1024;

// Up to kBlockLanes elements of `type` as lanes. They are in `room`, or where they were already.
const void* ReadLanes(const Walker& from, const ElementType& type, int64_t first, int64_t count,
                      void* room);
void WriteLanes(const void* lanes, const ElementType& type, const Walker& to, int64_t first,
                int64_t count);

class LaneRunner {
 public:
  // A block has at most that many lanes, and at most kBlockLanes.
  LaneRunner(const LaneProgram& program, int64_t capacity);
  LaneRunner(const LaneRunner&) = delete;

  int64_t capacity() const { return capacity_; }

  // The walker has elements of the input's type.
  void Load(size_t input, const Walker& from, int64_t first, int64_t count);
  // The lanes have to stay as they are until the program has run.
  void Point(size_t input, const void* lanes) { lanes_[program_.inputs()[input]] = lanes; }
  // Makes an output of the last run an input of the next. They have one type.
  void FeedBack(size_t output, size_t input, int64_t count);

  void Run(int64_t count);
  // Just one step of Run. Its operands can be read until the next.
  void Run(const LaneProgram::Operation& operation, int64_t count);

  const void* LanesOf(LaneProgram::Value value) const { return lanes_[value]; }
  void Store(size_t output, const Walker& to, int64_t first, int64_t count) const;

 private:
  char* RegisterOf(LaneProgram::Value value) {
    return registers_ + program_.register_of(value) * register_bytes_;
  }
  void RunFallback(int64_t count);

  static constexpr size_t kAlignment = 64, kSmallBytes = 512;

  const LaneProgram& program_;
  int64_t capacity_, register_bytes_;
  alignas(kAlignment) char small_[kSmallBytes];
  std::unique_ptr<char[]> large_;
  char* registers_ = small_;
  absl::InlinedVector<const void*, 32> lanes_;  // By value.
};

}  // namespace xlatool::eval
