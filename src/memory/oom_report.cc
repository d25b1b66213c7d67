#include "memory/oom_report.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "memory/sizes.h"
#include "shape/padding.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

constexpr std::string_view kSizeKey = "Size:";

// What follows `key` in the line, wherever a logger's prefix ends.
std::optional<std::string_view> After(std::string_view line, std::string_view key) {
  const size_t at = line.find(key);
  return at == std::string_view::npos ? std::nullopt
                                      : std::optional(Trim(line.substr(at + key.size())));
}

// A label can be cut off anywhere, so the closing quote may be missing.
std::string QuotedAfter(std::string_view line, std::string_view key) {
  std::string_view rest = After(line, key).value_or("");
  return ConsumePrefix(rest, "\"") ? std::string(rest.substr(0, rest.find('"'))) : "";
}

// Nothing if the shape is cut off.
std::optional<Shape> ShapeAt(std::string_view text) {
  Scanner in(text);
  if (!AtShape(in)) return std::nullopt;
  Shape shape = ReadShape(in);
  return in.ok() && in.Peek() != '{' && in.Peek() != '.' ? std::optional(shape) : std::nullopt;
}

void ReadDetail(std::string_view line, ReportedBuffer& buffer) {
  if (Contains(line, "Operator:") || Contains(line, "metadata={")) {
    const std::string file = QuotedAfter(line, "source_file=");
    const std::string_view number = After(line, "source_line=").value_or("");
    const bool has_line = IsDigit(Scanner(number).Peek());
    if (!file.empty()) buffer.source = has_line ? Cat(file, ":", Scanner(number).Integer()) : file;
    if (buffer.op_name.empty()) buffer.op_name = QuotedAfter(line, "op_name=");
  }
  if (const auto label = After(line, Contains(line, "XLA Label:") ? "XLA Label:" : "XLA label:")) {
    buffer.label = *label;
  } else if (const auto size = After(line, "Unpadded size:")) {
    buffer.unpadded_bytes = ParseReportedSize(*size);
  } else if (const auto parameter = After(line, "Entry Parameter Subshape:")) {
    buffer.shape = ShapeAt(*parameter);
    buffer.kind = "parameter";
  } else if (const auto shape = After(line, "Shape:")) {
    buffer.shape = ShapeAt(*shape);
  } else if (const auto kind = After(line, "Allocation type:")) {
    buffer.kind = *kind;
  }
}

// Stated sizes have three or four digits. A small one, such as "1.5K", has only two.
bool RoundsTo(std::optional<int64_t> exact, int64_t stated) {
  constexpr int64_t kOnePercent = 100, kHalfATenthOfKiB = 52;
  const int64_t slack = stated / kOnePercent + (std::cmp_less(stated, kKiB) ? 0 : kHalfATenthOfKiB);
  return exact && std::abs(*exact - stated) <= slack;
}

// Older reports leave the tiles out of a shape, although they count in its size.
void FindSizedShape(ReportedBuffer& buffer) {
  const Index usual_tpu_tile = {8, 128};
  for (const Shape& shape :
       {*buffer.shape, WithTile(*buffer.shape, usual_tpu_tile).value_or(*buffer.shape)}) {
    if (!RoundsTo(PaddedBytes(shape), buffer.bytes)) continue;
    buffer.sized_shape = shape;
    buffer.bytes = PaddedBytes(shape).value_or(0);
    return;
  }
}

// The label shows the operands, of which one may have the same sizes in a better layout.
void FindLeanerOperand(ReportedBuffer& buffer) {
  const std::string same_sizes = ShapeText(*buffer.shape) + "{";
  std::optional<int64_t> least = buffer.bytes;
  for (size_t at = 0; (at = buffer.label.find(same_sizes, at)) != std::string::npos; ++at) {
    const std::optional<Shape> operand = ShapeAt(std::string_view(buffer.label).substr(at));
    const bool is_tiled = operand && operand->layout && !operand->layout->tiles.empty();
    if (!is_tiled || PaddedBytes(*operand) >= least) continue;
    buffer.leaner_operand = operand;
    least = PaddedBytes(*operand);
  }
}

void Interpret(ReportedBuffer& buffer) {
  if (!buffer.shape) buffer.shape = ShapeAt(After(buffer.label, " = ").value_or(""));
  if (!buffer.shape || !buffer.shape->is_array()) return;
  FindSizedShape(buffer);
  if (!buffer.unpadded_bytes || RoundsTo(UnpaddedBytes(*buffer.shape), *buffer.unpadded_bytes))
    buffer.unpadded_bytes = UnpaddedBytes(*buffer.shape);
  FindLeanerOperand(buffer);
}

// An exception's repr has the whole report on one line.
std::string Unescaped(std::string_view text) {
  const bool is_escaped = std::ranges::any_of(Split(text, '\n'), [](std::string_view line) {
    return Contains(After(line, kSizeKey).value_or(""), "\\n");
  });
  if (!is_escaped) return std::string(text);
  return absl::StrReplaceAll(ToAbsl(text), {{"\\n", "\n"}, {"\\t", "\t"}, {"\\\"", "\""}});
}

std::string WithoutTabs(std::string text) {
  bool is_quoted = false;
  for (char& c : text) {
    if (c == '"') is_quoted = !is_quoted;
    if (c == '\n') is_quoted = false;
    if (c == '\t' && !is_quoted) c = ' ';
  }
  return text;
}

// A TPU's entry starts with `1. Size:`, and a GPU's with `Size:` below `Buffer 1:`.
std::optional<int64_t> SizeOfNewEntry(std::string_view line, std::string_view previous_line) {
  const std::optional<std::string_view> size = After(line, kSizeKey);
  if (!size) return std::nullopt;
  std::string_view before = Trim(line.substr(0, line.find(kSizeKey)));
  const bool is_numbered = ConsumeSuffix(before, ".") && !before.empty() && IsDigit(before.back());
  const bool is_below_title =
      Contains(previous_line, "Buffer ") && Trim(previous_line).ends_with(':');
  return is_numbered || is_below_title ? ParseReportedSize(*size) : std::nullopt;
}

std::string_view HeadlineIn(std::string_view line) {
  for (const std::string_view start : {"Ran out of memory", "Out of memory"}) {
    if (Contains(line, start)) return Trim(line.substr(line.find(start)));
  }
  return "";
}

}  // namespace

OomReport ReadOomReport(std::string_view text) {
  constexpr std::string_view kEndOfEntry = "=====";
  OomReport report;
  if (!Contains(text, kSizeKey)) return report;
  const std::string plain = WithoutTabs(Unescaped(text));
  std::string_view previous_line;
  bool in_entry = false;
  for (const std::string_view line : Split(plain, '\n')) {
    if (const std::optional<int64_t> size = SizeOfNewEntry(line, previous_line)) {
      report.buffers.push_back({*size});
      in_entry = true;
    } else if (in_entry) {
      ReadDetail(line, report.buffers.back());
      in_entry = !Contains(line, kEndOfEntry);
    }
    if (!Trim(line).empty()) previous_line = line;
    if (report.headline.empty()) report.headline = HeadlineIn(line);
  }
  std::ranges::for_each(report.buffers, Interpret);
  return report;
}

}  // namespace xlatool
