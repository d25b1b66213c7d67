// Figures that can be too large for an integer, with their units.

#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/json.h"

namespace xlatool {

// "812", "1.50 M", "989 T"
std::string HumanCount(double count);
// The reverse, where the space is left out: "3.35T", "9e14".
std::optional<double> ParseCount(std::string_view text);

std::string HumanByteCount(double bytes);
// "12.5 ms"
std::string HumanSeconds(double seconds);
// "12%", or "" if `whole` is 0.
std::string Percentage(double part, double whole);

// A relative error: "3.5%", or "2e-07" for a small one.
std::string ErrorText(double error);

// Rounded to an integer where that fits 64 bits.
Json WholeNumber(double number);

}  // namespace xlatool
