// The `heatmap` view.
#include <cmath>

#include "core/log.h"
#include "core/number_text.h"
#include "core/registry.h"
#include "literal/summary.h"
#include "literal/viewer.h"
#include "palette.h"

namespace xlatool {
namespace {

int ColumnsFor(const Report& report) {
  constexpr int kInPipe = 100;
  return report.style().terminal ? report.style().width : std::min(report.style().width, kInPipe);
}

// The range of a grid's finite cells.
class Scale {
 public:
  explicit Scale(const Grid& grid) {
    for (const double cell : grid.cells) {
      if (!std::isfinite(cell)) continue;
      low_ = std::min(low_, cell);
      high_ = std::max(high_, cell);
    }
  }

  double Fraction(double cell) const {
    return high_ / 2 > low_ / 2 ? (cell / 2 - low_ / 2) / (high_ / 2 - low_ / 2) : 0.5;
  }

  Rgb ColorOf(double cell) const {
    if (std::isfinite(cell)) return ScaleColor(Fraction(cell));
    if (std::isnan(cell)) return kNanColor;
    return cell > 0 ? kPlusInfinityColor : kMinusInfinityColor;
  }

  // Returns `ramp` with the minimum on its left and the maximum on its right.
  std::string Legend(std::string_view ramp) const {
    return low_ > high_ ? "no finite values"
                        : Cat(DigitsText(low_, 4), " ", ramp, " ", DigitsText(high_, 4));
  }

 private:
  double low_ = INFINITY, high_ = -INFINITY;
};

Picture Paint(const Grid& grid, int cell_width, int cell_height) {
  const Scale scale(grid);
  Picture picture(grid.width * cell_width, grid.height * cell_height, {});
  auto cell = grid.cells.begin();
  for (int y = 0; y < grid.height; ++y) {
    for (int x = 0; x < grid.width; ++x)
      picture.Fill(x * cell_width, y * cell_height, cell_width, cell_height,
                   scale.ColorOf(*cell++));
  }
  return picture;
}

std::string Extent(const Grid& grid) {
  const bool reduced = grid.height < grid.rows || grid.width < grid.columns;
  return Cat(Count(grid.rows, "row"), " by ", Count(grid.columns, "column"),
             reduced ? Cat(", averaged to ", grid.height, " by ", grid.width) : "");
}

void PrintInColor(const Grid& grid, Report& report) {
  const int zoom = grid.height <= 24 && 2 * grid.width <= ColumnsFor(report) ? 2 : 1;
  Paint(grid, zoom, zoom).Print(report);
  const auto swatch = [](Rgb color) { return ForegroundCode(color) + "█\033[0m"; };
  std::string ramp;
  for (int i = 0; i < 12; ++i) ramp += swatch(ScaleColor(i / 11.0));
  report.out().Write(Cat(Scale(grid).Legend(ramp), "   ", swatch(kNanColor), " nan  ",
                         swatch(kPlusInfinityColor), " inf  ", swatch(kMinusInfinityColor),
                         " -inf\n"));
}

void PrintInLetters(const Grid& grid, Report& report) {
  constexpr std::string_view kRamp = ".:-=+*#%@";
  const Scale scale(grid);
  const auto letter = [&](double cell) {
    if (std::isnan(cell)) return 'N';
    if (std::isinf(cell)) return cell > 0 ? 'I' : 'i';
    return kRamp[std::lround(scale.Fraction(cell) * (kRamp.size() - 1))];
  };
  std::string line;
  for (const double cell : grid.cells) {
    line += letter(cell);
    if (line.size() == static_cast<size_t>(grid.width)) report.Line(std::exchange(line, ""));
  }
  report.Line(Cat(scale.Legend(kRamp), "   N nan  I inf  i -inf"));
}

absl::Status ShowHeatmap(const Literal& array, Json row, Report& report) {
  const bool color = report.style().color && !report.json();
  ASSIGN_OR_RETURN(const Grid grid, ComputeGrid(array, color ? 64 : 32, ColumnsFor(report)));
  report.Row(row.Add("height", grid.height).Add("width", grid.width).Add("cells", grid.cells));
  if (color) {
    PrintInColor(grid, report);
  } else {
    PrintInLetters(grid, report);
  }
  report.Line(Extent(grid), Tone::kAside);
  return absl::OkStatus();
}

absl::StatusOr<Picture> DrawHeatmap(const Literal& array) {
  // With at most kCells cells, each is at least two pixels wide, so that a single NaN is visible.
  constexpr int kCells = 512, kPixels = 1024;
  ASSIGN_OR_RETURN(const Grid grid, ComputeGrid(array, kCells, kCells));
  if (grid.cells.empty()) return Error(array.data.name(), ": an empty array has no picture");
  Note(Extent(grid), "; ", Scale(grid).Legend("is blue, and yellow is"), "; ", kNonFiniteLegend);
  const int zoom = std::min(64, kPixels / std::max(grid.width, grid.height));
  return Paint(grid, std::max(zoom, 64 / grid.width), std::max(zoom, 64 / grid.height));
}

const Registration<Viewer> kHeatmap({"heatmap",
                                     "The values as colours, with NaN and infinity in their own",
                                     ShowHeatmap, DrawHeatmap});

}  // namespace
}  // namespace xlatool
