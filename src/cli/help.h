// The command declarations, for people.

#pragma once

#include <string>

#include "cli/command.h"

namespace xlatool {

std::string Overview();
std::string HelpFor(const Command& command);

// `xlatool shape index SHAPE [OPTIONS]`
std::string Usage(const Command& command);
// `-o, --output PATH`
std::string Spelling(const Parameter& parameter);

}  // namespace xlatool
