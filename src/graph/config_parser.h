// What a plugin provides to read or write a form of import configuration.

#pragma once

#include <string>
#include <string_view>

#include "graph/config.h"
#include "io/source.h"

namespace xlatool {

// Extension point: a way to store a GraphConfig.
struct ConfigParser {
  std::string_view name;
  std::string_view summary;
  // How sure it is that `text` is in this form; 0 if it is not. Null if it is only written.
  int (*score)(std::string_view text);
  absl::StatusOr<GraphConfig> (*parse)(const Bytes& text);
  absl::StatusOr<std::string> (*emit)(const GraphConfig& config);
};

// Reads a file through the parser that scores highest. The flags of the default configuration are
// an empty file, which is an error where `needs_content`.
absl::StatusOr<GraphConfig> ReadConfigFile(const std::string& path, bool needs_content = false);

}  // namespace xlatool
