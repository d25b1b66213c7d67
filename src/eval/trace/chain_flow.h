// How labels pass through a chain of elementwise operations.

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "eval/lanes/runner.h"
#include "eval/trace/labels.h"

namespace xlatool::eval {

// Labels the results, which have been computed. Only blocks that need it are computed again. The
// positions go operation by operation.
LabelSummary FollowChain(const LaneProgram& program, std::span<const Traced> operands,
                         std::span<Tensor> results, int64_t position);

// The label of an operand that is all NaN, if no other operand has one that is earlier.
Label FloodLabel(std::span<const Traced> operands);

// Runs a chain on one block at a time, with labels beside its registers.
class BlockFollower {
 public:
  BlockFollower(const LaneProgram& program, std::span<const Traced> operands, const Index& dims,
                int64_t position);

  // All operations, or those up to and with `last`.
  void Run(int64_t first, int64_t count, const LaneProgram::Operation* last = nullptr);

  const void* LanesOf(LaneProgram::Value value) const { return runner_.LanesOf(value); }
  const Label* LabelsOf(LaneProgram::Value value) const { return labels_[value]; }

 private:
  Label* RegisterOf(LaneProgram::Value value) {
    return &registers_[program_.register_of(value) * runner_.capacity()];
  }
  void Follow(const LaneProgram::Operation& operation, int64_t position, int64_t count);
  void KeepUnlessBeaten(const LaneProgram::Operation& operation, size_t operand, int64_t count,
                        Label* out) const;

  const LaneProgram& program_;
  int64_t total_, position_;
  LaneRunner runner_;
  std::vector<Walker> values_;
  std::vector<std::optional<Walker>> inherited_;
  std::vector<Label> none_, registers_;
  std::vector<const Label*> labels_;  // By value.
  std::vector<bool> is_flooded_;      // By value: whether this block of it is all NaN.
};

}  // namespace xlatool::eval
