// MLIR's tokens, where they differ from those of HLO text.

#pragma once

#include <string>
#include <string_view>

#include "core/scanner.h"
#include "stablehlo/tree/tree.h"

namespace xlatool::stablehlo {

// What follows a `%`, `#`, `!`, `^` or `@`, with no space between.
std::string_view ReadSuffix(Scanner& in);

// With its escapes undone. It lasts as long as the tree.
std::string_view ReadString(Scanner& in, Tree& tree);

// A bare word or a string.
std::string_view ReadKey(Scanner& in, Tree& tree);

// From an opening bracket up to and with its closing one.
std::string_view ReadBracketed(Scanner& in);

// The bytes of a string such as "0x00FF".
std::string ReadHexString(Scanner& in);

// A number as it is written, which means nothing until its type is known.
struct NumberToken {
  size_t offset;
  std::string_view text;

  bool is_hex() const { return Contains(text, "0x"); }
  bool is_float() const { return !is_hex() && text.find_first_of(".eE") != std::string_view::npos; }
};

// It takes `true` and `false` too.
NumberToken ReadNumber(Scanner& in);

// Of a real element, or of a half of a complex one.
uint64_t BitsOf(Scanner& in, const NumberToken& number, const ElementType& type);

}  // namespace xlatool::stablehlo
