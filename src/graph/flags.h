// A GraphConfig as the flags of tf-mlir-translate.

#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "graph/config.h"

namespace xlatool {

struct ValueFlag {
  std::string_view name, value_name, help;
  bool used = true;  // The others are accepted with a warning, so that commands can be pasted.
};

// All flags but those of ConfigSwitches.
std::span<const ValueFlag> ValueFlags();

// The switches of tf-mlir-translate that say what to do or how to print, and those that the
// configuration has no field for. They are accepted, so that commands can be pasted.
std::span<const std::string_view> UnusedSwitches();

// Values by flag name, without dashes. A switch is "true" or "false".
using FlagValues = std::map<std::string, std::string, std::less<>>;

// Replaces the parts of `config` that `flags` mention.
absl::Status ApplyFlags(const FlagValues& flags, GraphConfig& config);

// `--name=value` for all that differs from the defaults, not yet quoted for a shell.
std::vector<std::string> ToFlags(const GraphConfig& config);

// The names among those of ToFlags that tf-mlir-translate does not have.
std::vector<std::string> FlagsThatUpstreamLacks(const GraphConfig& config);

}  // namespace xlatool
