// How far rounding alone may move an array from a reference. Errors are thrown (core/failure.h).

#pragma once

#include <cstdint>

#include "eval/tensor/tensor.h"

namespace xlatool::eval {

// Each element's difference counts relative to its own size plus the array's median size, so that
// neither a mask's huge values nor those near zero decide.
struct Distance {
  double mean = 0;  // The root mean square.
  double largest = 0;
  int64_t non_finite = 0;  // Counts differing elements that are NaN or infinite on a side.
  // The number of finite differences above the allowed maximum, and the mean without them.
  int64_t outliers = 0;
  double mean_of_rest = 0;
};

class RoundingBound {
 public:
  // Initially allows a difference of one unit in the last place of the type.
  explicit RoundingBound(Tensor reference);

  const Distance& allowed() const { return allowed_; }

  // This and Allow take an array with the reference's sizes.
  Distance DistanceOf(const Tensor& array) const;
  // Takes an array that differs only by rounding, and allows a few times its distance from now on.
  Distance Allow(const Tensor& array);

  // Allows a few outliers, for a program in which rounding can decide whether a value is finite. An
  // element next to such a pole can be off by any amount.
  void AllowPoles();

  // Allows half of the type's digits to differ. Used when there is no array to pass to Allow.
  void AllowByType();

  // Whether the distance is allowed. An element that is finite on one side only never is.
  bool Holds(const Distance& distance) const {
    return distance.mean_of_rest <= allowed_.mean && distance.non_finite == 0 &&
           distance.outliers <= allowed_.outliers;
  }

 private:
  Tensor reference_;
  double median_;
  double step_;
  Distance allowed_;
};

}  // namespace xlatool::eval
