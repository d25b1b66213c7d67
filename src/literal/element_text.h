// One element as XLA spells it.

#pragma once

#include <string>
#include <string_view>

#include "core/number_text.h"
#include "shape/element_type.h"

namespace xlatool {

// The room that FormatElement may use.
inline constexpr size_t kElementRoom = 3 * kNumberRoom;

// pred is `1` or `0` here, as inside an array. Returns the end of the text.
char* FormatElement(const ElementType& type, const char* data, char* out);

// pred is `true` or `false` here, as in a scalar.
std::string ElementText(const ElementType& type, const char* data);

// Reads all of `text` into type.bytes() at `out`. Beyond XLA's spellings, it takes hex floats.
// False if `text` is no value of the type, or an integer is out of range.
bool ParseElement(const ElementType& type, std::string_view text, char* out);

// Why ParseElement refused `text`.
std::string ExplainBadElement(const ElementType& type, std::string_view text);

}  // namespace xlatool
