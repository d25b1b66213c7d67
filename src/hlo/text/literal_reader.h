// Values in HLO text.

#pragma once

#include <optional>

#include "core/scanner.h"
#include "literal/literal.h"

namespace xlatool {

struct ConstantText {
  std::optional<Literal> value;  // Nothing if the text elides it as `{...}`.
  bool repeats_shape = false;    // As text did until 2019.
  bool zero_filled = false;      // An array was given as one bare number.
};

// What stands inside `constant(...)` of an instruction with this shape.
ConstantText ReadConstant(Scanner& in, const Shape& shape);

// A value in which each array follows its shape, as in a custom call's `literal=`.
Literal ReadShapedLiteral(Scanner& in);

// The same as Literal::ToString prints it: with all values, and with a dynamic array's sizes.
Literal ReadPrintedLiteral(Scanner& in);

}  // namespace xlatool
