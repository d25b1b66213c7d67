// Figures that can be too large for an integer, with their units.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/json.h"

namespace xlatool {

// Returns a text such as "812", "1.50 M" or "989 T".
std::string HumanCount(double count);
// Parses such a count without the space, as in "3.35T" or "9e14".
std::optional<double> ParseCount(std::string_view text);
// Parses "18GiB", "1.5G" or "1e9". A unit of bytes is a power of 1,024, however it is spelled.
std::optional<double> ParseByteCount(std::string_view text);

std::string HumanByteCount(double bytes);
// Returns a text such as "12.5 ms".
std::string HumanSeconds(double seconds);
// Returns a text such as "12%", or "" if `whole` is 0.
std::string Percentage(double part, double whole);

// Formats a relative error as "3.5%", or as "2e-07" if it is very small or very large.
std::string ErrorText(double error);

// Returns the number rounded to an integer if that fits 64 bits, and as it is otherwise.
Json WholeNumber(double number);

}  // namespace xlatool
