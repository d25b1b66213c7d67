// The tables of source positions below a module's first line.

#pragma once

#include <string>

#include "core/scanner.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {

void AppendFrameTables(std::string& out, const xla::StackFrameIndexProto& tables);
// Reads the four tables, if they come next.
void ReadFrameTables(Scanner& in, xla::HloModuleProto& header);

}  // namespace xlatool
