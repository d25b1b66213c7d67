// The list of buffers in an out-of-memory error from a TPU or a GPU, as people paste it.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "shape/shape.h"

namespace xlatool {

struct ReportedBuffer {
  int64_t bytes =
      0;  // Exact where the shape gives the stated size; else that size, which is rounded.
  std::optional<int64_t> unpadded_bytes;
  std::optional<Shape> shape;  // As the report gives it.
  // The shape that gives the size. It has an assumed T(8,128) where only that explains the size.
  std::optional<Shape> sized_shape;
  std::string source, op_name, label, kind;
  // An operand in the label with the same sizes, in a layout that takes less.
  std::optional<Shape> leaner_operand;
};

struct OomReport {
  std::string headline;
  std::vector<ReportedBuffer> buffers;  // In the report's order. Empty if the text has no report.
};

OomReport ReadOomReport(std::string_view text);

}  // namespace xlatool
