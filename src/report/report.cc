#include "report/report.h"

#include <algorithm>
#include <array>

#include "core/log.h"

namespace xlatool {

void Report::Row(const Json& row) {
  if (json()) out_.Write(row.ToString() + "\n");
}

void Report::Line(std::string_view text, Color color) {
  constexpr std::array kCodes = {"", "\033[1m", "\033[2m", "\033[31m", "\033[32m", "\033[33m"};
  if (json()) return;
  const bool paint = style_.color && color != Color::kNone;
  out_.Write(Cat(paint ? kCodes[static_cast<size_t>(color)] : "", Printable(text),
                 paint ? "\033[0m\n" : "\n"));
  // Keeps results and messages in order where both reach the same screen.
  if (style_.terminal) out_.Flush();
}

void Report::Paragraph(std::string_view text, Color color) {
  const size_t margin = std::min(text.find_first_not_of(' '), text.size());
  std::string line(margin, ' ');
  bool has_words = false;
  for (const std::string_view word : Split(text.substr(margin), ' ')) {
    if (has_words && Width(line) + 1 + Width(word) > static_cast<size_t>(style_.width)) {
      Line(line, color);
      line.assign(margin + 2, ' ');
      has_words = false;
    }
    Append(line, has_words ? " " : "", word);
    has_words = true;
  }
  Line(line, color);
}

void Report::Write(const Table& table, std::string_view indent) {
  if (json()) return;
  const size_t room = style_.full ? SIZE_MAX : style_.width - indent.size();
  for (const Table::Line& line : table.Layout(room)) Line(Cat(indent, line.text), line.color);
}

void Report::Continue(const absl::Status& status) {
  if (status.ok()) return;
  out_.Flush();
  Log(LogLevel::kError, MessageOf(status));
  exit_status_ = 2;
}

}  // namespace xlatool
