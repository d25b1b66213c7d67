// While NaNs are traced, each element that is not finite has a label that says where it was born.
//
// Every element that a run computes has a position, in the order of time. A label is a position and
// a kind, arranged so that the least label among an operation's inputs is the one to pass on.

#pragma once

#include <cstdint>

#include "eval/lanes/lane.h"
#include "eval/tensor/tensor.h"

namespace xlatool::eval {

using Label = int64_t;

// That of a finite element.
inline constexpr Label kNoLabel = INT64_MAX;

// A constant is passed on only by what moves it. A NaN is born where one is computed with.
enum class LabelKind : uint8_t { kNan, kConstantNan, kInfinity, kConstantInfinity };

inline constexpr int kLabelKindShift = 60;
// It went through an instruction whose elements are not followed one by one.
inline constexpr Label kApproximateBit = 1;

constexpr Label MakeLabel(LabelKind kind, int64_t position) {
  return static_cast<Label>(kind) << kLabelKindShift | position << 1;
}
constexpr LabelKind KindOf(Label label) { return static_cast<LabelKind>(label >> kLabelKindShift); }
constexpr int64_t PositionOf(Label label) {
  return (label & ((Label{1} << kLabelKindShift) - 1)) >> 1;
}

// An array's labels, as s64. An array without this mark is all finite.
struct Labels : Mark {
  Tensor tensor;
  // No label is below the first, and none but kNoLabel above the second.
  Label least = kNoLabel, greatest = 0;
};

// An operand as it was before a step.
struct Traced {
  Tensor values;  // Without data if the step updates it in place.
  Labels labels;

  bool is_marked() const { return labels.least != kNoLabel; }
};

Tensor UniformLabels(Label label, const Index& dims);

// The least label in [low, high), or kNoLabel.
Label LeastLabel(const Tensor& labels, Label low = 0, Label high = kNoLabel);

bool HasNonFinite(Lane lane, const void* lanes, int64_t count);
bool HasNonFinite(const Tensor& array);

// Gives each lane the lesser of two inherited labels if that explains its value. Else it is born
// here, at the positions from `position` on.
void Settle(Lane lane, const void* lanes, const Label* first, const Label* second, int64_t position,
            int64_t count, Label* out);

// What a step's results hold, which its tasks gather block by block.
struct LabelSummary {
  Label least = kNoLabel, greatest = 0;
  Label first_nan = kNoLabel, first_infinity = kNoLabel;  // Of those born in the step.
  bool has_finite = false;

  void Add(const Label* labels, int64_t count, int64_t step_position);
  void Add(const LabelSummary& other);
};

// Marks the array. Labels that are all the same take no memory.
void Attach(Tensor& array, Tensor labels, const LabelSummary& summary);

// Settles and attaches the labels of a whole array, whose first element is at `position`.
LabelSummary SettleArray(Tensor& array, const Tensor& inherited, int64_t position);

}  // namespace xlatool::eval
