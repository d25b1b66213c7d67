#include "memory/oom_report.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "memory/sizes.h"
#include "shape/padding.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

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
    if (!file.empty())
      buffer.source =
          Cat(file, IsDigit(Scanner(number).Peek()) ? Cat(":", Scanner(number).Integer()) : "");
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

// Stated sizes have three or four digits, and small ones two.
bool RoundsTo(std::optional<int64_t> exact, int64_t stated) {
  return exact && std::abs(*exact - stated) <= stated / 100 + (stated >= 1024 ? 52 : 0);
}

void Interpret(ReportedBuffer& buffer) {
  if (!buffer.shape) buffer.shape = ShapeAt(After(buffer.label, " = ").value_or(""));
  if (!buffer.shape || !buffer.shape->is_array()) return;
  for (const Shape& shape :
       {*buffer.shape, WithTile(*buffer.shape, {8, 128}).value_or(*buffer.shape)}) {
    if (buffer.sized_shape || !RoundsTo(PaddedBytes(shape), buffer.bytes)) continue;
    buffer.sized_shape = shape;
    buffer.bytes = PaddedBytes(shape).value_or(0);
  }
  if (!buffer.unpadded_bytes || RoundsTo(UnpaddedBytes(*buffer.shape), *buffer.unpadded_bytes))
    buffer.unpadded_bytes = UnpaddedBytes(*buffer.shape);
  const std::string same_sizes = ShapeText(*buffer.shape) + "{";
  for (size_t at = 0; (at = buffer.label.find(same_sizes, at)) != std::string::npos; ++at) {
    const std::optional<Shape> operand = ShapeAt(std::string_view(buffer.label).substr(at));
    const bool tiled = operand && operand->layout && !operand->layout->tiles.empty();
    if (tiled && PaddedBytes(*operand) <
                     (buffer.leaner_operand ? PaddedBytes(*buffer.leaner_operand) : buffer.bytes))
      buffer.leaner_operand = operand;
  }
}

}  // namespace

OomReport ReadOomReport(std::string_view text) {
  OomReport report;
  if (!Contains(text, "Size:")) return report;
  // An exception's repr has the whole report on one line.
  const bool escaped = std::ranges::any_of(Split(text, '\n'), [](std::string_view line) {
    return Contains(After(line, "Size:").value_or(""), "\\n");
  });
  std::string plain =
      escaped ? absl::StrReplaceAll(ToAbsl(text), {{"\\n", "\n"}, {"\\t", "\t"}, {"\\\"", "\""}})
              : std::string(text);
  bool quoted = false;
  for (char& c : plain) {
    quoted = c != '\n' && quoted != (c == '"');
    if (c == '\t' && !quoted) c = ' ';
  }
  bool after_title = false, in_entry = false;
  for (const std::string_view line : Split(plain, '\n')) {
    const size_t key = line.find("Size:");
    const std::string_view before = Trim(line.substr(0, key));
    const bool numbered =
        before.size() > 1 && before.back() == '.' && IsDigit(before[before.size() - 2]);
    const std::optional<int64_t> size = key != std::string_view::npos && (numbered || after_title)
                                            ? ParseReportedSize(Trim(line.substr(key + 5)))
                                            : std::nullopt;
    if (size) {
      report.buffers.push_back({*size});
    } else if (in_entry) {
      ReadDetail(line, report.buffers.back());
    }
    in_entry = size || (in_entry && !Contains(line, "====="));
    if (!Trim(line).empty()) after_title = Contains(line, "Buffer ") && Trim(line).ends_with(':');
    for (const char* start : {"Ran out of memory", "Out of memory"}) {
      if (report.headline.empty() && Contains(line, start))
        report.headline = Trim(line.substr(line.find(start)));
    }
  }
  std::for_each(report.buffers.begin(), report.buffers.end(), Interpret);
  return report;
}

}  // namespace xlatool
