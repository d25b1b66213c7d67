// The results of a program's first stage, and what counts as different from them.

#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "eval/plan/interpreter.h"
#include "eval/precision/rounding_bound.h"
#include "literal/compare.h"

namespace xlatool {

// The arrays of a result, with one list for each device or each copy.
using ResultArrays = std::vector<std::vector<Literal>>;

ResultArrays ArraysOfResults(const std::vector<Literal>& by_device);

// A result array that differs from the reference by more than is allowed.
struct Deviation {
  size_t array = 0;  // Its place among the arrays of the result.
  ArrayComparison comparison;
  eval::Distance distance;
  std::optional<eval::Distance> allowed;  // It is nullopt if the user gave a tolerance.
};

// The module must outlive it.
class Reference {
 public:
  // The module gave `results` on these arguments. Without a tolerance, what rounding can change is
  // measured by running the module in f64 with noise.
  Reference(const Module& module, eval::Inputs arguments, const eval::RunOptions& options,
            ResultArrays results, const std::optional<Tolerance>& tolerance);

  // Returns the error, if the module could not be run in f64. The tolerance then depends only on
  // each array's type.
  const absl::Status& f64_error() const { return f64_error_; }

  const eval::RunOptions& options() const { return options_; }
  // Whether rounding alone was seen to decide if some value is finite, as next to a pole of 1 / x.
  bool has_poles() const { return has_poles_; }

  // Whether there are as many arrays as in the reference, and of the same sizes.
  bool HasSizesOf(const ResultArrays& arrays) const;

  // Returns the reference of another run, with subnormal floats taken for 0.
  absl::StatusOr<Reference> Flushed() const;

  // Returns at most one deviation for each array, the worst first. HasSizesOf(arrays) must hold.
  absl::StatusOr<std::vector<Deviation>> DeviationsOf(const ResultArrays& arrays);

  // From now on, products may round their f32 operands as such a chip does.
  void AllowCoarseProducts(F32Products f32_products);

  // Returns the arrays that rounding alone changes so much that few faults would show.
  std::vector<size_t> NoisyArrays() const;

 private:
  std::vector<Deviation> CompareOrThrow(const ResultArrays& arrays) const;
  bool WidenBounds();
  void ForEachBound(void (eval::RoundingBound::*allow)());
  void AllowRunOrThrow(int number);

  const Module& module_;
  eval::Inputs arguments_;
  eval::RunOptions options_;
  ResultArrays results_;
  std::optional<Tolerance> tolerance_;
  // The first comparison makes one for each array of `results_`.
  std::vector<std::vector<eval::RoundingBound>> bounds_;
  int runs_ = 0;
  F32Products allowed_products_ = options_.f32_products;
  bool has_poles_ = false;
  absl::Status f64_error_;
};

// Returns the words that tell the user of Reference::f64_error.
std::string FixedToleranceText(const absl::Status& f64_error);

}  // namespace xlatool
