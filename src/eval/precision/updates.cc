#include "eval/precision/updates.h"

#include <algorithm>
#include <cmath>

#include "eval/precision/blocks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

struct UpdateSums {
  int64_t updated = 0, absorbed = 0;
  double squared_update = 0, squared_error = 0, squared_size = 0;

  void Add(double before, double own, double wide) {
    if (!std::isfinite(before + own + wide)) return;
    updated += wide == before ? 0 : 1;
    absorbed += wide != before && own == before ? 1 : 0;
    squared_update += (wide - before) * (wide - before);
    squared_error += (own - wide) * (own - wide);
    squared_size += before * before;
  }

  void Merge(const UpdateSums& more) {
    updated += more.updated;
    absorbed += more.absorbed;
    squared_update += more.squared_update;
    squared_error += more.squared_error;
    squared_size += more.squared_size;
  }
};

}  // namespace

void UpdateFinder::AddArgument(const Tensor& array) {
  if (array.type->is_float())
    by_shape_[{array.type, array.dims}].arguments.push_back(Unmarked(array));
}

std::optional<LostUpdate> UpdateFinder::Check(const OwnAndWide& result) {
  // An update is at most a tenth of the argument. One that is far below the type's last place is no
  // update, but the rounding of f64 itself.
  constexpr double kLargestUpdate = 0.1, kSmallestUpdate = 1e-12;
  constexpr size_t kMostTried = 4;
  const auto found = by_shape_.find({result.own.type, result.own.dims});
  if (found == by_shape_.end()) return std::nullopt;
  auto& [arguments, next] = found->second;
  for (size_t tried = 0; tried < std::min(kMostTried, arguments.size()); ++tried) {
    const size_t place = (next + tried) % arguments.size();
    const auto sums = SumOver<UpdateSums>(
        Tensors{arguments[place], result.own, result.wide},
        [](UpdateSums& to, std::span<const double> x) { to.Add(x[0], x[1], x[2]); });
    const double update = std::sqrt(sums.squared_update / sums.squared_size);
    if (!(update < kLargestUpdate)) continue;
    next = place + 1;
    const double error = std::min(std::sqrt(sums.squared_error / sums.squared_update), 1.0);
    if (update < kSmallestUpdate || error < kBadError ||
        static_cast<double>(sums.absorbed) < kBadError * static_cast<double>(sums.updated))
      return std::nullopt;
    return LostUpdate{sums.updated, sums.absorbed, error};
  }
  ++next;
  return std::nullopt;
}

}  // namespace xlatool::eval
