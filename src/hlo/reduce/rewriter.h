// What the edits of a reduction give, and what they build it with.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/functional/function_ref.h"
#include "hlo/ir/builder.h"
#include "hlo/ir/uses.h"

namespace xlatool::reduce {

// Where the value of a parameter is found in a run of the module before the edit.
struct Feed {
  std::optional<size_t> argument;  // Among the arrays of the parameters. If there is none:
  Place place;
  Index path;        // Within that instruction's tuples.
  Index iterations;  // Of the loop around it.
  Index starts;      // Set if the parameter has only a part of that array.
};

// Its names are not made unique, so each instruction keeps the name that it had.
struct Edited {
  Module module;
  std::vector<Feed> feeds;  // For each parameter. All are arrays.
  // Set if it computes what it did, in the same way: where each output was in the old result.
  std::optional<std::vector<Index>> old_outputs;
};

// Makes a computation in which no element is taken from a tuple that is made there.
class Rewriter {
 public:
  // Gets the old position and the instruction with its new operands. Returns what stands for it.
  using Translation = absl::FunctionRef<int32_t(int32_t, Instruction)>;

  explicit Rewriter(ModuleStorage& storage) : storage_(storage) {}

  ComputationBuilder& builder() { return builder_; }
  const Instruction& operator[](int32_t position) const { return builder_[position]; }

  int32_t Add(Instruction instruction);
  int32_t Element(int32_t tuple, int64_t index);
  int32_t Element(int32_t value, const Index& path);
  int32_t Tuple(Positions elements);

  // In the order in which they run. Returns what stands for each.
  std::vector<int32_t> AddAll(const Computation& from, Translation translate);
  // One run of the callee with that number. Returns what stands for its root.
  int32_t Unwrap(const Module& module, const Instruction& caller, size_t number);

 private:
  ModuleStorage& storage_;
  ComputationBuilder builder_;
};

// Replaces computations of a module one by one. All keep their parameters.
class BodyEditor {
 public:
  explicit BodyEditor(const Module& module) : builder_(module) {}

  // `rewrite` adds the instructions and returns the root.
  void Replace(int32_t position, absl::FunctionRef<int32_t(Rewriter&)> rewrite);
  Module Finish() &&;

 private:
  ModuleBuilder builder_;
};

// The paths of the parts that are not divided further. An empty tuple is one.
std::vector<Index> PartsOf(const Shape& shape);

// Whether it only names a value, a part of one or a scalar, so that no edit gains by removing it.
bool IsPlumbing(const Instruction& instruction);

// Whether it runs its computations on whole arrays, and not on their elements.
bool RunsWhole(const Instruction& instruction);

Attributes Changed(Attributes attributes, ModuleStorage& storage,
                   absl::FunctionRef<void(xla::HloInstructionProto&)> change);

}  // namespace xlatool::reduce
