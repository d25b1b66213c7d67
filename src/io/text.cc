#include "io/text.h"

#include <algorithm>
#include <array>

#include "core/log.h"
#include "core/number_text.h"
#include "io/file.h"
#include "io/gzip.h"
#include "io/spool.h"
#include "io/window.h"

namespace xlatool {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// What editors and web pages put where a space was, or where nothing was.
constexpr auto kOddSpaces = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\xc2\xa0", " "},      // No-break, in UTF-8
    {"\xa0", " "},          // and in Latin-1.
    {"\xe2\x80\xaf", " "},  // Narrow no-break.
    {"\xe2\x80\x87", " "},  // Figure space.
    {"\xe2\x80\x8b", ""},   // Zero width.
    {kByteOrderMark, ""},
});

// How much is searched for things to clean. Longer files come from programs, not from pasting,
// and every parser takes a stray `\r` for white space.
constexpr size_t kInspected = 4 * kMiB;

bool IsBinaryByte(char c) { return static_cast<uint8_t>(c) < 0x20 && !IsSpace(c) && c != '\033'; }

// Whether the control characters in `head` are rare, as in a log with a progress bar.
bool IsMostlyText(std::string_view head) {
  size_t runs = 0;
  for (size_t i = 0, length; i + 3 < head.size(); i += length) {
    length = Utf8Length(head.substr(i));
    if (length == 0 || (i < 4 && IsBinaryByte(head[i]))) return false;
    runs += IsBinaryByte(head[i]) && !IsBinaryByte(head[i - 1]);
  }
  return head.size() > 12 && runs <= 1 + head.size() / 50;
}

enum class Encoding : uint8_t { kBytes, kUtf16Little, kUtf16Big };

Encoding FindEncoding(std::string_view head) {
  if (head.starts_with("\xff\xfe")) return Encoding::kUtf16Little;
  if (head.starts_with("\xfe\xff")) return Encoding::kUtf16Big;
  // Without a mark, UTF-16 shows as ASCII letters between zeros.
  const auto alternates = [&](size_t letter) {
    for (size_t i = 0; i < 16; i += 2) {
      if (head[i + 1 - letter] != 0 || (head[i + letter] < ' ' && !IsSpace(head[i + letter])))
        return false;
    }
    return true;
  };
  if (head.size() < 16) return Encoding::kBytes;
  return alternates(0)   ? Encoding::kUtf16Little
         : alternates(1) ? Encoding::kUtf16Big
                         : Encoding::kBytes;
}

absl::StatusOr<std::optional<Bytes>> FromUtf16(const Bytes& bytes, Encoding encoding) {
  Window window(bytes);
  Spool spool(bytes.name());
  const auto unit = [&](uint64_t offset) -> uint32_t {
    const std::string_view pair = window.At(offset, 2);
    if (pair.size() < 2) return 0;
    const auto value = Load<uint16_t>(pair.data());
    return encoding == Encoding::kUtf16Big ? __builtin_bswap16(value) : value;
  };
  for (uint64_t offset = 0; offset < bytes.size() && spool.status().ok(); offset += 2) {
    uint32_t code = unit(offset);
    if (code >> 10 == 0x36 && unit(offset + 2) >> 10 == 0x37) {
      offset += 2;
      code = 0x10000 + ((code & 0x3ff) << 10) + (unit(offset) & 0x3ff);
    }
    RETURN_IF_ERROR(window.status());
    if (code == 0 || code >> 11 == 0x1b) return std::nullopt;
    AppendUtf8(spool.buffer(), code);
    spool.Spill();
  }
  return spool.Take();
}

// The length of the terminal code that starts `text`, or 0: a colour, an erasure, a mode or a
// window title.
size_t TerminalCodeLength(std::string_view text) {
  constexpr size_t kNone = std::string_view::npos;
  if (text.starts_with("\033]")) {
    const size_t end = text.find_first_of("\a\n");
    return end != kNone && text[end] == '\a' ? end + 1 : 0;
  }
  const size_t end = text.starts_with("\033[") ? text.find_first_not_of("0123456789;?", 2) : kNone;
  return end != kNone && Contains("mKhl", text.substr(end, 1)) ? end + 1 : 0;
}

class Cleaner {
 public:
  // Where no line ends with `\n`, a `\r` ends one even between quotes.
  explicit Cleaner(bool has_line_feeds) : has_line_feeds_(has_line_feeds) {}

  absl::StatusOr<Bytes> Run(const Bytes& bytes) {
    constexpr size_t kLookahead = 256;
    Window window(bytes);
    Spool spool(bytes.name());
    for (uint64_t offset = 0; spool.status().ok(); spool.Spill()) {
      const std::string_view text = window.At(offset, kLookahead).substr(0, kLookahead);
      if (text.empty()) break;
      offset += Step(text, spool.buffer());
    }
    RETURN_IF_ERROR(window.status());
    return spool.Take();
  }

 private:
  // Cleans the start of `text`, and returns how much of it that was.
  size_t Step(std::string_view text, std::string& out) {
    const auto is_plain = [](char c) {
      return c >= ' ' && c < 0x7f && c != '"' && c != '\'' && c != '\\';
    };
    const auto keep = [&](size_t length) {
      out += text.substr(0, length);
      // An apostrophe within a word opens no quote, but Python's b'...' does.
      in_word_ = length > 1 && IsLetter(text[length - 1]) && IsLetter(text[length - 2]);
      return length;
    };
    const char c = text[0];
    if (is_plain(c))
      return keep(std::find_if_not(text.begin(), text.end(), is_plain) - text.begin());
    // Text that went through a Windows conversion twice has `\r\r\n`.
    const size_t line_end = text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : 1;
    if (c == '\n' || (c == '\r' && (line_end > 1 || !quote_ || !has_line_feeds_))) {
      out += '\n';
      quote_ = 0;
      in_word_ = false;
      return line_end;
    }
    if (quote_) {
      if (c == quote_) quote_ = 0;
      return keep(c == '\\' && text.size() > 1 && !IsSpace(text[1]) ? 2 : 1);
    }
    for (const auto& [odd, plain] : kOddSpaces) {
      if (!text.starts_with(odd)) continue;
      out += plain;
      in_word_ = false;
      return odd.size();
    }
    if (const size_t length = TerminalCodeLength(text)) return length;
    if (c == '"' || (c == '\'' && !in_word_)) quote_ = c;
    return keep(std::max<size_t>(Utf8Length(text), 1));
  }

  bool has_line_feeds_;
  char quote_ = 0;
  bool in_word_ = false;
};

absl::StatusOr<bool> NeedsCleaning(const Bytes& text) {
  Window window(text);
  bool found = false;
  window.ForEachChunk(0, std::min(text.size(), kInspected), [&](std::string_view chunk) {
    found = found || Contains(chunk, "\r") || Contains(chunk, "\033");
    // By the last byte alone, which the end of a chunk cannot cut.
    for (const auto& [odd, plain] : kOddSpaces)
      found = found || Contains(chunk, odd.substr(odd.size() - 1));
  });
  RETURN_IF_ERROR(window.status());
  return found;
}

}  // namespace

absl::StatusOr<std::optional<DecodedText>> DecodeText(const Bytes& bytes) {
  DecodedText text{bytes};
  ASSIGN_OR_RETURN(std::string head, bytes.Slice(0, 4 * kKiB).ReadAll());
  if (const Encoding encoding = FindEncoding(head); encoding != Encoding::kBytes) {
    ASSIGN_OR_RETURN(const std::optional<Bytes> converted, FromUtf16(bytes, encoding));
    if (!converted) return std::nullopt;
    text.bytes = *converted;
    ASSIGN_OR_RETURN(head, text.bytes.Slice(0, 4 * kKiB).ReadAll());
  }
  text.could_be_binary = std::any_of(head.begin(), head.end(), IsBinaryByte);
  if (text.could_be_binary && !IsMostlyText(head)) return std::nullopt;
  ASSIGN_OR_RETURN(const bool dirty, NeedsCleaning(text.bytes));
  if (dirty) {
    ASSIGN_OR_RETURN(text.bytes, Cleaner(Contains(head, "\n")).Run(text.bytes));
  }
  return text;
}

absl::StatusOr<Bytes> OpenTextFile(const std::string& path) {
  ASSIGN_OR_RETURN(const Bytes file, OpenFile(path));
  ASSIGN_OR_RETURN(const Bytes bytes, GunzipIfCompressed(file));
  ASSIGN_OR_RETURN(const std::optional<DecodedText> text, DecodeText(bytes));
  if (!text) return Error(bytes.name(), ": expected text, found binary data");
  return text->bytes;
}

std::optional<Bytes> FindBelowTitle(const Bytes& text, std::string_view head,
                                    absl::FunctionRef<bool(const Bytes&, std::string_view)> knows) {
  constexpr int kMostLines = 20;
  Bytes rest = text;
  bool fenced = false, dropped_end = false;
  for (int lines = 1; lines <= kMostLines && Contains(head, "\n"); ++lines) {
    const std::string_view line = head.substr(0, LineEnd(head, 0) + 1);
    // What follows an open brace is the inside of something, and not the content below a title.
    if (Trim(line).ends_with('{')) break;
    head.remove_prefix(line.size());
    rest = rest.Slice(line.size());
    if (line.starts_with("```") && !std::exchange(fenced, true)) {
      // The closing fence is in the head or, after a long text, near the end.
      const uint64_t from =
          Contains(head, "\n```") ? 0 : rest.size() - std::min(rest.size(), 4 * kKiB);
      const std::string part =
          rest.Slice(from, from == 0 ? head.size() : UINT64_MAX).ReadAll().value_or("");
      if (const size_t close = part.find("\n```"); close != std::string::npos) {
        dropped_end = Trim(std::string_view(part).substr(close)) != "```";
        rest = rest.Slice(0, from + close + 1);
        head = head.substr(0, rest.size());
      }
    }
    if (!knows(rest, head)) continue;
    Note(text.name(), ": skipped ", Count(lines, "line"), " above the content",
         dropped_end ? ", and all after its closing fence" : "");
    return rest;
  }
  return std::nullopt;
}

std::string_view SkipComments(std::string_view text) {
  for (text = Trim(text); text.starts_with('#');) text = Trim(text.substr(LineEnd(text, 0)));
  return text;
}

}  // namespace xlatool
