// A module's arguments and results, for `info`.

#pragma once

#include <string>
#include <vector>

#include "hlo/ir/module.h"
#include "report/report.h"

namespace xlatool {

// `result_names` are the framework's, and may be empty.
void PrintSignature(const Module& module, const std::vector<std::string>& result_names,
                    Report& report);

// Adds "arguments" and "results".
void AddSignatureJson(const Module& module, const std::vector<std::string>& result_names,
                      Json& row);

}  // namespace xlatool
