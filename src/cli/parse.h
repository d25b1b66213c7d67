// From the words of a command line to a command and its arguments.

#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace xlatool {

// Finds the command that `words` name, and takes its name out of them. Options that all commands
// take may come first. Null if the words name nothing at all.
absl::StatusOr<const Command*> TakeCommand(std::vector<std::string>& words);

// Letters can be grouped, as in `-qoFILE`. A long option may have one dash or two, and a flag may
// have `=true` or `=false`.
absl::StatusOr<Arguments> ParseArguments(const Command& command,
                                         const std::vector<std::string>& words);

// The names of the commands under `family`, such as "shape index" under "shape".
std::vector<std::string> CommandsUnder(std::string_view family);

}  // namespace xlatool
