// `run --trace precision`.

#pragma once

#include "replay.h"

namespace xlatool {

absl::Status ReportPrecision(const Arguments& args, const Replay& replay, Report& report);

}  // namespace xlatool
