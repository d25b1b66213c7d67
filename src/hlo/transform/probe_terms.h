// What probes compute about an array, as formulas. Each reduces the array where it lies, so none
// gathers it. Errors are thrown (core/failure.h).

#pragma once

#include <span>

#include "hlo/transform/probe_plan.h"
#include "hlo/transform/probe_table.h"
#include "literal/stats.h"

namespace xlatool::probing {

// A probe's array and the operands of its instruction, within the probe's formula.
struct Subject {
  const Probe& probe;
  const Instruction& instruction;
  Term value;
  Terms operands;  // One that is not an array is an empty Term.
  Term table;
};

Term IsNan(Term x);
Term IsInfinite(Term x);
// Returns the number of elements that are true, as a cell.
Term CountOf(Term mask);

// XLA's CPU writes a mask to memory before it sums it, but not if one reduction sums several. On a
// GPU or a TPU plain sums are fused anyway, and the compiler combines their all-reduces.
enum class MaskSums : uint8_t { kOneByOne, kTogether };
// The masks have equal sizes.
Terms CountsOf(const Terms& masks, MaskSums sums);

// These mark the elements that are born here, and do not just come from an operand's. Elementwise
// instructions, products and reductions are followed element by element. For any other, a NaN or an
// infinity anywhere in an operand accounts for all of its kind in the result.
Term BornNans(const Subject& subject);
Term BornInfinities(const Subject& subject);

// An array can have more elements than a cell can count, so an element's position has two parts:
// its row-major number among the major dimensions, and that among the minor ones.
struct ElementPosition {
  Term major, minor;
};

// Returns the first of the minor dimensions.
int64_t MinorDimsStart(const Index& dims);
ElementPosition PositionsIn(Term x);
// Returns the position of the first element that is true.
ElementPosition FirstOf(Term mask);

// Returns the one element of `x` that is marked, with at least 32 bits.
Term MarkedElement(Term x, Term marked);
// Returns the part of an operand that the subject's one marked element is computed from.
Term PartFor(const Subject& subject, size_t operand, Term marked);
// Returns the number of elements that PartFor gives.
int64_t PartSize(const Site& site, size_t operand);

// The bits of one element, the lowest first.
inline constexpr int kElementCells = 4;
Terms ElementCells(Term element);

// The counts of NaNs, infinities and zeros, and then the range of the finite values. The range has
// the precision of f32, or for f64 about six digits. A complex value counts by its magnitude.
inline constexpr int kStatsSums = 3, kStatsCells = 5;
Terms StatsCells(Term x, MaskSums sums = MaskSums::kOneByOne);
Stats StatsFromCells(std::span<const uint32_t> cells, const ElementType& type, int64_t count);

}  // namespace xlatool::probing
