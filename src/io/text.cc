#include "io/text.h"

#include <algorithm>

#include "core/number_text.h"
#include "io/file.h"
#include "io/gzip.h"
#include "io/spool.h"
#include "io/window.h"

namespace xlatool {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf", kNoBreakSpace = "\xc2\xa0";

// How much is searched for things to clean. Longer files come from programs, not from pasting,
// and every parser takes a stray `\r` for white space.
constexpr size_t kInspected = 4 * kMiB;

bool LooksLikeText(std::string_view head) {
  return std::none_of(head.begin(), head.end(), [](char c) {
    return static_cast<uint8_t>(c) < 0x20 && !IsSpace(c) && c != '\033';
  });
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

// The length of the terminal colour code that starts `text`, or 0.
size_t ColorCodeLength(std::string_view text) {
  if (!text.starts_with("\033[")) return 0;
  const size_t end = text.substr(0, 32).find_first_not_of("0123456789;", 2);
  return end != std::string_view::npos && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

absl::StatusOr<Bytes> Clean(const Bytes& bytes) {
  constexpr size_t kLookahead = 32;
  Window window(bytes);
  Spool spool(bytes.name());
  std::string& out = spool.buffer();
  char quote = 0;
  for (uint64_t offset = 0; spool.status().ok(); spool.Spill()) {
    const std::string_view text = window.At(offset, kLookahead);
    if (text.empty()) break;
    const char c = text[0];
    size_t used = 1;
    if (c == '\r' || c == '\n') {
      // Text that went through a Windows conversion twice has `\r\r\n`.
      used = text.starts_with("\r\r\n") ? 3 : text.starts_with("\r\n") ? 2 : 1;
      out += '\n';
      quote = 0;
    } else if (quote) {
      if (c == '\\' && text.size() > 1 && !IsSpace(text[1])) used = 2;
      if (c == quote) quote = 0;
      out += text.substr(0, used);
    } else if (text.starts_with(kNoBreakSpace) || text.starts_with("\xe2\x80\xaf")) {
      used = Utf8Length(text);
      out += ' ';
    } else if (const size_t length = ColorCodeLength(text)) {
      used = length;
    } else {
      if (c == '"' || c == '\'') quote = c;
      out += c;
    }
    offset += used;
  }
  RETURN_IF_ERROR(window.status());
  return spool.Take();
}

}  // namespace

absl::StatusOr<std::optional<Bytes>> DecodeText(const Bytes& bytes) {
  Bytes text = bytes;
  ASSIGN_OR_RETURN(std::string head, text.Slice(0, 4 * kKiB).ReadAll());
  if (const Encoding encoding = FindEncoding(head); encoding != Encoding::kBytes) {
    ASSIGN_OR_RETURN(const std::optional<Bytes> converted, FromUtf16(text, encoding));
    if (!converted) return std::nullopt;
    text = *converted;
    ASSIGN_OR_RETURN(head, text.Slice(0, 4 * kKiB).ReadAll());
  }
  if (!LooksLikeText(head)) return std::nullopt;
  const bool marked = head.starts_with(kByteOrderMark);
  ASSIGN_OR_RETURN(head, text.Slice(0, kInspected).ReadAll());
  if (marked || Contains(head, "\r") || Contains(head, "\033") || Contains(head, kNoBreakSpace) ||
      Contains(head, "\xe2\x80\xaf")) {
    return Clean(text.Slice(marked ? kByteOrderMark.size() : 0));
  }
  return text;
}

absl::StatusOr<Bytes> OpenTextFile(const std::string& path) {
  ASSIGN_OR_RETURN(Bytes bytes, OpenFile(path));
  if (IsGzip(bytes)) {
    ASSIGN_OR_RETURN(bytes, Gunzip(bytes));
  }
  ASSIGN_OR_RETURN(const std::optional<Bytes> text, DecodeText(bytes));
  if (!text) return Error(bytes.name(), ": expected text, found binary data");
  return *text;
}

}  // namespace xlatool
