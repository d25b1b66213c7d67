#include "core/escape.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/str_replace.h"
#include "core/strings.h"

namespace xlatool {
namespace {

constexpr std::string_view kHex = "0123456789abcdef";

// Reads `least` to `most` digits. Returns how many, or 0.
size_t ReadDigits(std::string_view text, size_t least, size_t most, int base, uint32_t& value) {
  text = text.substr(0, most);
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  const size_t used = end - text.data();
  return error == std::errc() && used >= least ? used : 0;
}

size_t DecodeUnicodeEscape(std::string_view text, std::string& out) {
  const size_t digits = text[1] == 'u' ? 4 : 8;
  uint32_t code = 0, low = 0;
  if (!ReadDigits(text.substr(2), digits, digits, 16, code) || code > 0x10ffff) return 0;
  size_t used = 2 + digits;
  if (code >> 11 == 0x1b) {
    const bool paired = code < 0xdc00 && text.substr(used).starts_with("\\u") &&
                        ReadDigits(text.substr(used + 2), 4, 4, 16, low) && low >> 10 == 0x37;
    if (!paired) return 0;
    code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
    used += 6;
  }
  AppendUtf8(out, code);
  return used;
}

// C0 and C1 controls and DEL, which terminals act on.
bool IsControl(std::string_view character) {
  const auto lead = static_cast<uint8_t>(character[0]);
  return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && static_cast<uint8_t>(character[1]) < 0xa0);
}

}  // namespace

size_t Utf8Length(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return 1;
  const size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
  if (lead < 0xc2 || lead > 0xf4 || text.size() < length) return 0;
  uint32_t code = lead & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    code = code << 6 | (text[i] & 0x3f);
  }
  const uint32_t least = length == 4 ? 0x10000 : length == 3 ? 0x800 : 0x80;
  return code < least || code > 0x10ffff || code >> 11 == 0x1b ? 0 : length;
}

bool IsUtf8(std::string_view text) {
  for (size_t length; !text.empty(); text.remove_prefix(length)) {
    length = Utf8Length(text);
    if (length == 0) return false;
  }
  return true;
}

void AppendUtf8(std::string& out, uint32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  const int tail = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xff80U >> tail | code_point >> (6 * tail));
  for (int i = tail - 1; i >= 0; --i)
    out += static_cast<char>(0x80 | (code_point >> (6 * i) & 0x3f));
}

void AppendCEscaped(std::string& out, std::string_view bytes) {
  const size_t start = out.size();
  out.resize(start + 4 * bytes.size());
  char* next = out.data() + start;
  for (const char c : bytes) {
    const auto byte = static_cast<uint8_t>(c);
    if (byte >= 0x20 && byte < 0x7f) {
      if (c == '"' || c == '\'' || c == '\\') *next++ = '\\';
      *next++ = c;
      continue;
    }
    *next++ = '\\';
    if (c == '\n' || c == '\r' || c == '\t') {
      *next++ = c == '\n' ? 'n' : c == '\r' ? 'r' : 't';
    } else {
      for (const int shift : {6, 3, 0}) *next++ = kHex[byte >> shift & 7];
    }
  }
  out.resize(next - out.data());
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
      const auto code = static_cast<uint8_t>(text[length - 1]);
      out.append("\\u00").append({kHex[code >> 4], kHex[code & 15]});
    } else {
      if (text[0] == '"' || text[0] == '\\') out += '\\';
      out += text.substr(0, length);
    }
  }
}

std::string Printable(std::string_view text) {
  uint8_t unusual = 0;  // Without an early exit, so that the loop is vectorized.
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
