// Measures arrays against their values in f64. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>
#include <span>

#include "eval/lanes/program.h"

namespace xlatool::eval {

// An element whose relative error exceeds this is "bad". It is also the fraction of elements that
// an addition has to leave unchanged before that is reported as absorption.
inline constexpr double kBadError = 0.25;

// Whether `size` could be a mask among values up to `others`. The smallest mask in use is -1e4.
inline bool IsMaskSized(double size, double others) {
  constexpr double kLeastMask = 8192, kLeastFactor = 64;
  return size >= kLeastMask && size >= kLeastFactor * others;
}

// The difference between an array and its value in f64.
struct ErrorStats {
  int64_t count = 0, different = 0, bad = 0;
  int64_t lost = 0;  // Counts NaNs and infinities that are finite in f64. The sums omit them.
  double squared_error = 0, squared_size = 0;
  double largest_error = 0, largest_value = 0;

  void Merge(const ErrorStats& more);

  // Returns the norm of the error over that of the values, or infinity if only the latter is 0.
  double relative() const;
  // Returns relative(), but at least 1 if an element is finite only in f64.
  double worst() const;
  // Returns `elements` as a fraction of all elements.
  double ShareOf(int64_t elements) const;
};

// A mask's huge values would hide the error of all others. So if an array has both huge and
// ordinary values, this and ErrorsOf leave out the huge ones where they would hide an error.
ErrorStats DiscrepancyOf(const Tensor& own, const Tensor& wide);

// An array in the program's own type, and its value when the whole program runs in f64. That may
// be held in a narrower type, if this loses nothing.
struct OwnAndWide {
  Tensor own, wide;
};

// What one run of an instruction did to the error of one array.
struct Errors {
  ErrorStats total;           // Compared with the whole program in f64.
  ErrorStats local;           // Compared with only this instruction in f64, on the same operands.
  double squared_passed = 0;  // The error that the result would have without rounding here.
  // The elements that this instruction put beyond the type's range, or below its normal numbers.
  int64_t overflows = 0, underflows = 0;
  double squared_underflow = 0;

  // The remaining fields are set only for an elementwise instruction. These two are over the
  // "sound" elements, whose operands were not bad: the squared error that they would have if they
  // only inherited their operands' relative error, and the one that they have.
  double squared_inherited_of_sound = 0, squared_error_of_sound = 0;
  int64_t newly_bad = 0, lost_from_bad = 0, lost_from_sound = 0;
  // For an addition: the terms' squared magnitudes, and how often one left the other unchanged.
  double squared_terms = 0;
  int64_t absorbed = 0;
  int64_t positive = 0;  // Counts the elements that are above 0 in f64.

  void Merge(const Errors& more);
  // Returns the root of `squares` over the norm of the values, or 0 or 1 if that norm is 0.
  double Relative(double squares) const;
};

enum class Combination : uint8_t { kOther, kElementwise, kAddition };

// `exact` is the instruction's value in f64 on the operands as they are.
Errors ErrorsOf(const OwnAndWide& result, const Tensor& exact);
// This is for an elementwise instruction on one or two floats, and computes that value itself. If
// `result.wide` has no elements yet, it computes those too, and so reads the operands only once.
Errors ErrorsOf(OwnAndWide& result, const Elementwise& what, Combination combination,
                std::span<const OwnAndWide> operands);

}  // namespace xlatool::eval
