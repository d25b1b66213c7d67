// Ways to embed foreign bytes in text so that they stay text, and to get them back.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xlatool {

// In UTF-16, these start a pair.
inline constexpr uint32_t kFirstLeadHalf = 0xd800, kLastLeadHalf = 0xdbff;

// The length of the UTF-8 sequence that starts `text`, or 0 if it is invalid or cut short.
size_t Utf8Length(std::string_view text);
bool IsUtf8(std::string_view text);
bool IsAscii(std::string_view text);

// C escapes as protobuf and XLA write them: octal for all that is not printable ASCII.
void AppendCEscaped(std::string& out, std::string_view bytes);

// Decodes the C escape that starts `text`, backslash included. Returns its length, or 0.
// Unlike absl::CUnescape it serves readers that stream, and takes the pairs of `\u` in JSON.
size_t DecodeCEscape(std::string_view text, std::string& out);

// The inside of a JSON string. A byte that is not UTF-8 becomes U+FFFD.
void AppendJsonEscaped(std::string& out, std::string_view text);

// Safe for a terminal: control characters and invalid UTF-8 become \xNN.
std::string Printable(std::string_view text);

// Printable, between single quotes, and cut short when long: a name inside a message.
std::string Quote(std::string_view text);

// One word for a POSIX shell. A plain one stays as it is, so it can stand within quotes too.
std::string PosixQuote(std::string_view word);
// The same to be shown: control characters are escaped as bash and zsh read them.
std::string ShellQuote(std::string_view word);

// Character data or an attribute value in XML.
std::string XmlEscaped(std::string_view text);

}  // namespace xlatool
