// Values as XLA prints them.

#pragma once

#include "io/sink.h"
#include "literal/literal.h"

namespace xlatool {

struct LiteralStyle {
  bool shapes = true;
  bool layouts = false;
  bool one_line = false;
  bool elide = false;  // Of a long array, show only the ends of each dimension.
};

// As XLA's Literal::ToString and its variants print, without a final newline.
absl::Status PrintLiteral(const Literal& literal, const LiteralStyle& style, Sink& out);

}  // namespace xlatool
