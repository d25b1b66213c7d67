#include "cli/shardings.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/lists.h"
#include "shape/text.h"

namespace xlatool {

std::string WholeShapeText(const PlacedArray& array) {
  return array.whole ? ShapeText(*array.whole) : "";
}

std::string PlacementText(const PlacedArray& array, const DeviceLayout& layout) {
  if (!array.sharding || !array.whole) return "?";
  return layout.Text(*array.sharding, array.whole->rank());
}

std::vector<AlikeArrays> GroupAlike(const ShardingAnswer& answer) {
  // An array is small beside another that takes this many times its memory.
  constexpr int64_t kSmallArrayRatio = 100;
  std::map<std::tuple<std::string, std::string, int64_t>, size_t> numbers;
  std::vector<AlikeArrays> groups;
  for (const PlacedArray& array : answer.arrays) {
    const auto [number, is_new] = numbers.try_emplace(
        {WholeShapeText(array), PlacementText(array, answer.layout), array.bytes_per_device},
        groups.size());
    if (is_new) groups.emplace_back();
    AlikeArrays& group = groups[number->second];
    // A result that is like an argument is usually its new value, in the same memory.
    if (!is_new && array.is_result() && !group.arrays[0]->is_result()) continue;
    group.arrays.push_back(&array);
    group.bytes += static_cast<double>(array.bytes_per_device);
  }
  double largest = 0;
  for (const AlikeArrays& group : groups) largest = std::max(largest, group.bytes);
  // Among the large arrays, those come first whose copies take the most memory.
  std::ranges::stable_sort(groups, std::greater(), [&](const AlikeArrays& group) {
    const int64_t copies = group.arrays[0]->copies.value_or(1);
    const double wasted = group.bytes * (1 - 1 / static_cast<double>(std::max<int64_t>(copies, 1)));
    return std::tuple(group.bytes * kSmallArrayRatio >= largest, copies == answer.layout.partitions,
                      wasted, group.bytes);
  });
  return groups;
}

std::string CauseInWords(CollectiveCause cause, std::span<const std::string> because) {
  constexpr size_t kMostReasonsShown = 2;
  const std::span<const std::string> shown = AtMost(because, kMostReasonsShown);
  const std::string reasons = Cat(Join(shown, ", "), shown.size() < because.size() ? ", ..." : "");
  switch (cause) {
    case CollectiveCause::kExplicit: return "written in the program";
    case CollectiveCause::kArgument: return Cat("gathers ", reasons);
    case CollectiveCause::kReduction:
      return because.empty() ? "adds partial sums" : Cat("sums over a split by ", reasons);
    case CollectiveCause::kReshard:
      return because.empty() ? "reshards" : Cat("reshards for ", reasons);
  }
  return "";
}

}  // namespace xlatool
