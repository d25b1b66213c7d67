// Escaping and unescaping of arbitrary bytes for C, JSON, XML, shells and terminals.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace xlatool {

// The range of code units that start a surrogate pair in UTF-16.
inline constexpr uint32_t kFirstHighSurrogate = 0xd800, kLastHighSurrogate = 0xdbff;

// Returns the length of the UTF-8 sequence that starts `text`, or 0 if it is invalid or truncated.
size_t Utf8Length(std::string_view text);
bool IsUtf8(std::string_view text);
bool IsAscii(std::string_view text);

// Appends `bytes` with C escapes as protobuf and XLA write them: octal for non-printable bytes.
void AppendCEscaped(std::string& out, std::string_view bytes);

// Decodes the C escape that starts `text`, backslash included. Returns its length, or 0 if invalid.
// Unlike absl::CUnescape, it works one escape at a time and accepts JSON's surrogate pairs.
size_t DecodeCEscape(std::string_view text, std::string& out);

// Appends `text` as a JSON string without the quotes. A byte that is not UTF-8 becomes U+FFFD.
void AppendJsonEscaped(std::string& out, std::string_view text);

// Returns `text` made safe for a terminal: control characters and invalid UTF-8 become \xNN.
std::string Printable(std::string_view text);

// Formats a name for a message: printable, in single quotes, and truncated if it is long.
std::string Quote(std::string_view text);

// Quotes `word` for a shell, unless it is plain. Control characters are escaped in the syntax of
// bash and zsh.
std::string ShellQuote(std::string_view word);

// Escapes `text` for use as character data or as an attribute value in XML.
std::string XmlEscaped(std::string_view text);

}  // namespace xlatool
