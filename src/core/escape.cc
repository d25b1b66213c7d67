#include "core/escape.h"

#include <utf8.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/number_text.h"
#include "core/strings.h"

namespace xlatool {
namespace {

constexpr std::string_view kHex = "0123456789abcdef";

// Reads `least` to `most` digits into `value`. Returns how many it read, or 0 on failure.
size_t ReadDigits(std::string_view text, size_t least, size_t most, int base, uint32_t& value) {
  text = text.substr(0, most);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  const size_t used = end - text.data();
  return error == std::errc() && used >= least ? used : 0;
}

// Decodes `\u` or `\U`. JSON writes a code point above 0xffff as a surrogate pair of two escapes.
size_t DecodeUnicodeEscape(std::string_view text, std::string& out) {
  constexpr size_t kLead = 2, kShortDigits = 4, kLongDigits = 8;
  const size_t digits = text[1] == 'u' ? kShortDigits : kLongDigits, length = kLead + digits;
  std::array<uint32_t, 2> codes{};
  if (!ReadDigits(text.substr(kLead), digits, digits, 16, codes[0])) return 0;
  const std::string_view next = text.substr(length);
  const bool has_next = next.starts_with("\\u") &&
                        ReadDigits(next.substr(kLead), kShortDigits, kShortDigits, 16, codes[1]);
  const bool is_pair =
      has_next && codes[0] >= kFirstHighSurrogate && codes[0] <= kLastHighSurrogate;
  try {
    if (is_pair) {
      utf8::utf16to8(codes.begin(), codes.end(), std::back_inserter(out));
    } else {
      utf8::append(codes[0], std::back_inserter(out));
    }
  } catch (const utf8::exception&) {
    return 0;
  }
  return is_pair ? length + kLead + kShortDigits : length;
}

// Returns true for C0 and C1 controls, DEL, and the characters that break or reorder a line.
bool IsControl(std::string_view character) {
  constexpr auto kRanges = std::to_array<std::pair<uint32_t, uint32_t>>({{0, 0x1f},
                                                                         {0x7f, 0x9f},
                                                                         {0x61c, 0x61c},
                                                                         {0x200e, 0x200f},
                                                                         {0x2028, 0x202e},
                                                                         {0x2066, 0x2069}});
  const uint32_t code = utf8::peek_next(character.begin(), character.end());
  return std::ranges::any_of(
      kRanges, [&](const auto& range) { return code >= range.first && code <= range.second; });
}

}  // namespace

size_t Utf8Length(std::string_view text) {
  // A valid character is as long as its first byte says.
  const size_t length = std::max(std::countl_one(static_cast<uint8_t>(text[0])), 1);
  return length <= text.size() && IsUtf8(text.substr(0, length)) ? length : 0;
}

bool IsAscii(std::string_view text) {
  constexpr uint64_t kHighBits = 0x8080808080808080;
  const size_t words = text.size() / sizeof(uint64_t);
  uint64_t all = 0;
#pragma omp simd reduction(| : all)
  for (size_t i = 0; i < words; ++i) all |= Load<uint64_t>(text.data() + i * sizeof(uint64_t));
  text.remove_prefix(words * sizeof(uint64_t));
  for (const char c : text) all |= static_cast<uint8_t>(c);
  return (all & kHighBits) == 0;
}

bool IsUtf8(std::string_view text) { return utf8::is_valid(text.begin(), text.end()); }

void AppendCEscaped(std::string& out, std::string_view bytes) {
  // Most names need no escaping, so they skip absl::CEscape and its temporary string.
  static constexpr auto kIsEscaped = [] {
    std::array<bool, 256> table{};
    for (size_t c = 0; c < table.size(); ++c)
      table[c] = c < ' ' || c > '~' || c == '"' || c == '\'' || c == '\\';
    return table;
  }();
  bool needs_escape = false;
  for (const char c : bytes) needs_escape |= kIsEscaped[static_cast<uint8_t>(c)];
  if (needs_escape) {
    out.append(absl::CEscape(ToAbsl(bytes)));
  } else {
    out.append(bytes);
  }
}

size_t DecodeCEscape(std::string_view text, std::string& out) {
  constexpr std::string_view kLetters = "abfnrtv\\?'\"/", kMeanings = "\a\b\f\n\r\t\v\\?'\"/";
  if (text.size() < 2) return 0;
  if (text[1] == 'u' || text[1] == 'U') return DecodeUnicodeEscape(text, out);
  const size_t skip = text[1] == 'x' || text[1] == 'X' ? 2 : 1;
  if (skip == 2 || IsDigit(text[1])) {
    uint32_t value = 0;
    const size_t digits = ReadDigits(text.substr(skip), 1, 4 - skip, skip == 2 ? 16 : 8, value);
    if (digits == 0 || value > 0xff) return 0;
    out += static_cast<char>(value);
    return skip + digits;
  }
  const size_t letter = kLetters.find(text[1]);
  if (letter == std::string_view::npos) return 0;
  out += kMeanings[letter];
  return 2;
}

void AppendJsonEscaped(std::string& out, std::string_view text) {
  for (size_t length; !text.empty(); text.remove_prefix(std::max<size_t>(length, 1))) {
    length = Utf8Length(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (text[0] == '\n') {
      out += "\\n";
    } else if (IsControl(text)) {
      const uint32_t code = utf8::peek_next(text.begin(), text.end());
      out += "\\u";
      for (const int shift : {12, 8, 4, 0}) out += kHex[code >> shift & 15];
    } else {
      if (text[0] == '"' || text[0] == '\\') out += '\\';
      out += text.substr(0, length);
    }
  }
}

std::string Printable(std::string_view text) {
  uint8_t unusual = 0;  // The loop has no early exit, so that it can be vectorized.
  for (const char c : text) unusual |= static_cast<uint8_t>(c - ' ') > '~' - ' ';
  if (!unusual) return std::string(text);
  std::string out;
  for (size_t length; !text.empty(); text.remove_prefix(length)) {
    length = Utf8Length(text);
    if (length == 0 || IsControl(text)) {
      const auto byte = static_cast<uint8_t>(text[0]);
      out.append("\\x").append({kHex[byte >> 4], kHex[byte & 15]});
      length = 1;
    } else {
      out += text.substr(0, length);
    }
  }
  return out;
}

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 120;
  return Cat("'", Printable(text.substr(0, kLongest)), text.size() > kLongest ? "...'" : "'");
}

std::string ShellQuote(std::string_view word) {
  const auto plain = [](char c) { return IsWordChar(c) || Contains("-=,./:@+%", {&c, 1}); };
  if (!word.empty() && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  if (Printable(word) == word) return Cat("'", Join(Split(word, '\''), "'\\''"), "'");
  std::string out = "$'";
  AppendCEscaped(out, word);
  return out + "'";
}

std::string XmlEscaped(std::string_view text) {
  std::string out;
  // U+FFFE and U+FFFF are UTF-8, but not XML.
  for (const char c : absl::StrReplaceAll(
           Printable(text), {{"\xef\xbf\xbe", "\\ufffe"}, {"\xef\xbf\xbf", "\\uffff"}})) {
    if (Contains("<>&\"'", {&c, 1})) {
      Append(out, "&#", static_cast<int>(c), ";");
    } else {
      out += c;
    }
  }
  return out;
}

}  // namespace xlatool
