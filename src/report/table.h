// Rows whose cells line up, and that give way to fit a width.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xlatool {

enum class Color : uint8_t { kNone, kBold, kDim, kRed, kGreen, kYellow };

// Which part of a text `...` replaces.
enum class Cut : uint8_t { kMiddle, kStart, kEnd, kNever };

// At most `width` characters of UTF-8 text.
std::string Shortened(std::string_view text, size_t width, Cut cut = Cut::kMiddle);

class Table {
 public:
  struct Line {
    std::string text;
    Color color;
  };

  // A title that starts with `>` marks a column of numbers: aligned to the right, and never cut.
  // If all titles are empty, there is no title row.
  explicit Table(const std::vector<std::string>& titles);

  // Cells may hold any bytes.
  void Add(std::vector<std::string> cells, Color color = Color::kNone);
  bool empty() const { return rows_.empty(); }

  void SetCut(std::string_view title, Cut cut);
  // These columns go, in this order, before the others are cut too short to read.
  void SetOptional(std::vector<std::string> titles) { optional_ = std::move(titles); }

  // Columns that are empty in every row are left out.
  std::vector<Line> Layout(size_t width) const;

 private:
  struct Column {
    std::string title;
    bool is_number;
    Cut cut;
    size_t widest_cell = 0;
  };
  struct Row {
    std::vector<std::string> cells;
    Color color;
  };

  std::vector<size_t> WidthsWithin(size_t width) const;
  size_t TotalWidth(const std::vector<size_t>& widths, size_t cap) const;
  size_t Capped(size_t column, size_t width, size_t cap) const;
  std::string Format(const std::vector<std::string>& cells,
                     const std::vector<size_t>& widths) const;

  std::vector<Column> columns_;
  std::vector<Row> rows_;
  std::vector<std::string> optional_;
};

}  // namespace xlatool
