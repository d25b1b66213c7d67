// The configuration as TensorFlow logs it.
#include "core/registry.h"
#include "graph/config_parser.h"

namespace xlatool {
namespace {

const Registration<ConfigParser> kText({
    .name = "text",
    .summary = "GraphImportConfig::str(); written only",
    .emit = [](const GraphConfig& config) -> absl::StatusOr<std::string> {
      return ConfigText(config) + "\n";
    },
});

}  // namespace
}  // namespace xlatool
