// The `histogram` view.
#include "core/log.h"
#include "core/number_text.h"
#include "core/registry.h"
#include "literal/summary.h"
#include "literal/viewer.h"
#include "palette.h"

namespace xlatool {
namespace {

struct CountedRange {
  std::string from, to;
  int64_t count;
  Rgb color;
};

// Returns the columns in order: -inf, the bins, inf and NaN.
std::vector<CountedRange> Columns(const Histogram& histogram, const ElementType& type) {
  const Stats& stats = histogram.stats;
  std::vector<CountedRange> columns;
  const auto add_special = [&](const char* name, int64_t count, Rgb color) {
    if (count > 0) columns.push_back({name, "", count, color});
  };
  add_special("-inf", stats.negative_infinities, kMinusInfinityColor);
  // Use enough digits to tell one bin edge from the next.
  const double size = std::max(std::fabs(histogram.low), histogram.step);
  const int digits =
      histogram.step > 0
          ? std::clamp(static_cast<int>(std::log10(size / histogram.step)) + 3, 4, 17)
          : 9;
  for (size_t i = 0; i < histogram.counts.size(); ++i) {
    const long double from = histogram.low + static_cast<long double>(histogram.step) * i,
                      to = from + histogram.step - type.is_integer();
    const auto text = [&](long double edge) {
      return DigitsText(static_cast<double>(edge), type.is_integer() ? 20 : digits);
    };
    columns.push_back(
        {text(from), to == from ? "" : Cat("to ", text(to)), histogram.counts[i], ScaleColor(0.5)});
  }
  add_special("inf", stats.infinities.count - stats.negative_infinities, kPlusInfinityColor);
  add_special("nan", stats.nans.count, kNanColor);
  return columns;
}

double Tallest(const std::vector<CountedRange>& columns) {
  int64_t most = 1;
  for (const CountedRange& column : columns) most = std::max(most, column.count);
  return static_cast<double>(most);
}

absl::Status ShowHistogram(const Literal& array, Json row, Report& report) {
  ASSIGN_OR_RETURN(const Histogram histogram, ComputeHistogram(array, 16));
  const std::vector<CountedRange> columns = Columns(histogram, array.type());
  Table bars;
  for (const CountedRange& column : columns) {
    const bool is_special = column.from.ends_with("inf") || column.from == "nan";
    bars.rows.push_back(
        Record{.tone = is_special ? Tone::kBad : Tone::kPlain}
            .Add({"", "", Unit::kNumber}, column.from)
            .Add({"", ""}, column.to)
            .Add({"", "", Unit::kInteger}, column.count)
            .Add({"", ""}, Bar(static_cast<double>(column.count) / Tallest(columns), 40)));
  }
  Description description;
  for (const auto& [key, value] : *row.As<Json::Object>()) description.Add(key, value);
  if (columns.empty()) description.Show("no elements");
  report.Write(description.Add("low", histogram.low)
                   .Add("step", histogram.step)
                   .Add("counts", histogram.counts)
                   .Add("nan", histogram.stats.nans.count)
                   .Add("inf", histogram.stats.infinities.count)
                   .AddTable("", std::move(bars), 0));
  return absl::OkStatus();
}

absl::StatusOr<Picture> DrawHistogram(const Literal& array) {
  constexpr int kWidth = 800, kHeight = 400, kMargin = 16;
  ASSIGN_OR_RETURN(const Histogram histogram, ComputeHistogram(array, 60));
  const std::vector<CountedRange> columns = Columns(histogram, array.type());
  Picture picture(kWidth, kHeight, {32, 32, 36});
  const int step = (kWidth - 2 * kMargin) / std::max<int>(static_cast<int>(columns.size()), 1);
  int x = kMargin;
  for (const CountedRange& column : columns) {
    const int height =
        column.count == 0
            ? 0
            : std::max(3, static_cast<int>((kHeight - 2 * kMargin) *
                                           (static_cast<double>(column.count) / Tallest(columns))));
    picture.Fill(std::exchange(x, x + step), kHeight - kMargin - height, step - 1, height,
                 column.color);
  }
  if (const auto& finite = histogram.stats.finite) {
    Note("the green bars run from ", DigitsText(static_cast<double>(finite->min), 6), " to ",
         DigitsText(static_cast<double>(finite->max), 6), "; ", kNonFiniteLegend);
  }
  return picture;
}

const Registration<Viewer> kHistogram({"histogram", "How the values are spread", ShowHistogram,
                                       DrawHistogram});

}  // namespace
}  // namespace xlatool
