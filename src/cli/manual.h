// Makes the reference of all commands from their declarations.

#pragma once

#include <string>
#include <string_view>

namespace xlatool {

inline constexpr std::string_view kConventions =
    "An input is a path, or - for stdin; its format is found from its content, and gzip, xz and "
    "zstd are undone. "
    "FILE:NAME picks one part of a file, by a name that `xlatool info` lists. "
    "An option's value is given as --name VALUE, --name=VALUE, -o VALUE or -oVALUE. A flag can "
    "take =false, letters combine as in -qv, and -- ends the options. "
    "The exit status is 0 for success, 1 if it finds what it looks for, such as a difference, a "
    "NaN or a mistake, and 2 for an error.";

std::string ManualPage();
std::string MarkdownReference();

}  // namespace xlatool
