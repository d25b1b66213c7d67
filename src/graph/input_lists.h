// The grammar of tf-mlir-translate's list flags. Errors point at the entry at fault.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "graph/config.h"

namespace xlatool {

// Split at commas. Empty names are dropped, and nothing is trimmed.
std::vector<std::string> ParseNodeNames(std::string_view text);

// Split at commas outside parentheses. Empty entries are kept.
absl::StatusOr<std::vector<std::string>> ParseNodeDataTypes(std::string_view text);

// Split at colons. `?` is an unknown size, `*` an unknown rank, and an empty entry a scalar.
absl::StatusOr<std::vector<PartialDims>> ParseNodeShapes(std::string_view text);

std::vector<std::string> ParseOutputArrayInfo(std::string_view text);
std::vector<std::string> ParseOutputArrayInfo(std::vector<std::string> names);

// Empty `types` or `shapes` are not given. Otherwise there is one for each name.
absl::StatusOr<std::vector<InputArray>> ParseInputArrayInfo(std::string_view names,
                                                            std::string_view types,
                                                            std::string_view shapes);
// Here an empty name is skipped, together with its type and shape.
absl::StatusOr<std::vector<InputArray>> ParseInputArrayInfo(const std::vector<std::string>& names,
                                                            const std::vector<std::string>& types,
                                                            const std::vector<PartialDims>& shapes);

// The reverse, for one entry: `?,4`, and `DT_RESOURCE(10,2:DT_FLOAT)`.
std::string DimsText(const PartialDims& shape);
std::string TypeText(const InputArray& input);

}  // namespace xlatool
