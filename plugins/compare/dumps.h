// `diff` on dump folders.

#pragma once

#include <optional>
#include <string>

#include "document/comparer.h"

namespace xlatool {

struct DumpChoice {
  std::string module;  // Empty for all.
  std::optional<std::string> stage;
};

// Programs are paired by name, and then by signature.
absl::StatusOr<Comparison> CompareDumps(const std::string& a, const std::string& b,
                                        const DumpChoice& choice, const CompareOptions& options,
                                        Report& report);

// What each pass changed.
absl::StatusOr<Comparison> ComparePasses(const std::string& folder, const DumpChoice& choice,
                                         const CompareOptions& options, Report& report);

}  // namespace xlatool
