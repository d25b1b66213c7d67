// One run of the tool, from its words to its exit status.

#pragma once

#include <string>
#include <vector>

namespace xlatool {

// Runs a command line, without the program's name, and returns the exit status.
int RunCommandLine(std::vector<std::string> words);

}  // namespace xlatool
