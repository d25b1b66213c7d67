// Where a command's results go.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/sink.h"
#include "report/json.h"
#include "report/table.h"

namespace xlatool {

// A command's results. A command states each both ways, and only the one asked for is written.
class Report {
 public:
  struct Style {
    bool json = false;
    bool terminal = false;
    bool color = false;
    bool full = false;  // Nothing is to be left out for brevity.
    // The columns to fit. In a pipe, enough for an ordinary row.
    int width = 160;
  };

  Report(Sink& out, Style style) : out_(out), style_(style) {}

  const Style& style() const { return style_; }
  bool json() const { return style_.json; }
  Sink& out() { return out_; }

  // One line of --json output.
  void Row(const Json& row);

  // Output for people. Control characters are escaped.
  void Line(std::string_view text = "", Color color = Color::kNone);
  // The same, broken at spaces to fit the width. Later lines are indented further.
  void Paragraph(std::string_view text, Color color = Color::kNone);
  // Fits the width, except under --full.
  void Write(const Table& table, std::string_view indent = "");

  // How many of `count` rows to show to a person: all under --full, else `most` or so.
  size_t RowsToShow(size_t count, size_t most) const {
    return style_.full || count <= most + 1 ? count : most;
  }

  // Raises the exit status: 1 for a difference or a failed check, 2 for an error.
  void FoundDifference() { exit_status_ = std::max(exit_status_, 1); }
  // Logs an error that does not stop the command.
  void Continue(const absl::Status& status);
  bool has_errors() const { return exit_status_ > 1; }
  int exit_status() const { return exit_status_; }

 private:
  Sink& out_;
  Style style_;
  int exit_status_ = 0;
};

// The line below a list of which that many rows are left out.
inline std::string MoreText(size_t hidden) {
  return Cat("and ", hidden, " more; --full shows them");
}

}  // namespace xlatool
