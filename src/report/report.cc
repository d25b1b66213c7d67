#include "report/report.h"

#include <algorithm>
#include <array>

#include "core/log.h"

namespace xlatool {

Table::Table(std::vector<std::string> titles) : titles_(std::move(titles)) {}

void Table::Add(std::vector<std::string> cells, Color color) {
  cells.resize(titles_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back({std::move(cells), color});
}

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

void Report::Write(const Table& table, std::string_view indent) {
  if (json() || table.empty()) return;
  // One very long cell pushes its own row out of line instead of widening all the others.
  constexpr size_t kWidest = 60;
  std::vector<std::string> titles;
  std::vector<size_t> widths;
  for (const std::string& title : table.titles_) {
    size_t width = 0;
    for (const Table::Row& row : table.rows_)
      width = std::max(width, Width(row.cells[titles.size()]));
    titles.push_back(title.substr(title.starts_with('>') ? 1 : 0));
    widths.push_back(width == 0 ? 0 : std::max(std::min(width, kWidest), Width(titles.back())));
  }
  std::string line;
  const auto write = [&](const std::vector<std::string>& cells, Color color) {
    line = indent;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (widths[i] == 0) continue;
      const size_t padding = widths[i] - std::min(widths[i], Width(cells[i]));
      const size_t left = table.titles_[i].starts_with('>') ? padding : 0;
      line.append(left, ' ').append(cells[i]).append(padding - left + 2, ' ');
    }
    Line(line.substr(0, line.find_last_not_of(' ') + 1), color);
  };
  if (!Join(titles, "").empty()) write(titles, Color::kBold);
  for (const Table::Row& row : table.rows_) write(row.cells, row.color);
}

void Report::Continue(const absl::Status& status) {
  if (status.ok()) return;
  out_.Flush();
  Log(LogLevel::kError, MessageOf(status));
  exit_status_ = 2;
}

}  // namespace xlatool
