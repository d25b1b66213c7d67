// `diff` on dump folders. `pattern` picks programs, and may be empty.

#pragma once

#include <string>

#include "document/comparer.h"

namespace xlatool {

// Programs are paired by name, in the order of their compilation.
absl::StatusOr<Comparison> CompareDumps(const std::string& a, const std::string& b,
                                        const std::string& pattern, const CompareOptions& options,
                                        Report& report);

// What each pass changed.
absl::StatusOr<Comparison> ComparePasses(const std::string& folder, const std::string& pattern,
                                         const CompareOptions& options, Report& report);

}  // namespace xlatool
