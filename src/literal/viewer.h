// What a plugin provides to show an array.

#pragma once

#include <string_view>

#include "literal/literal.h"
#include "report/picture.h"
#include "report/report.h"

namespace xlatool {

// Extension point: a way for `literal show` to present a value.
struct Viewer {
  std::string_view name;
  std::string_view summary;
  // `row` holds what --json says of the value apart from the view.
  absl::Status (*show)(const Literal& literal, Json row, Report& report);
  // Null if the view is not a picture.
  absl::StatusOr<Picture> (*draw)(const Literal& literal) = nullptr;
};

}  // namespace xlatool
