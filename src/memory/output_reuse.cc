#include "memory/output_reuse.h"

#include <algorithm>
#include <map>
#include <vector>

namespace xlatool {
namespace {

// The values that share an address.
struct SharedAddress {
  int64_t allocation = 0, bytes = 0;
  bool is_output = false, is_temporary = true;
  std::vector<ValueId> values;
  std::map<int64_t, int64_t> busy;  // The first and the last step of each span. None overlap.

  bool IsBusy(int64_t start, int64_t end) const {
    const auto later = busy.upper_bound(end);
    return later != busy.begin() && std::prev(later)->second >= start;
  }

  void Occupy(int64_t start, int64_t end) {
    while (IsBusy(start, end)) {
      const auto span = std::prev(busy.upper_bound(end));
      start = std::min(start, span->first);
      end = std::max(end, span->second);
      busy.erase(span);
    }
    busy[start] = end;
  }
};

// Returns those of the device's main memory, the largest first.
std::vector<SharedAddress> SharedAddressesOf(const Liveness& liveness) {
  std::map<int64_t, SharedAddress> by_allocation;
  for (ValueId id = 0; id < std::ssize(liveness.values); ++id) {
    const LiveValue& value = liveness.values[id];
    if (value.space != 0) continue;
    SharedAddress& address = by_allocation[value.allocation];
    address.allocation = value.allocation;
    address.bytes = std::max(address.bytes, value.bytes);
    address.is_output |= value.is_output;
    address.is_temporary &= value.is_temporary();
    address.values.push_back(id);
    address.Occupy(value.start, value.end);
  }
  std::vector<SharedAddress> all;
  all.reserve(by_allocation.size());
  for (auto& [allocation, address] : by_allocation) all.push_back(std::move(address));
  std::ranges::stable_sort(all, std::greater(), &SharedAddress::bytes);
  return all;
}

}  // namespace

void ReuseOutputs(Liveness& liveness) {
  // This keeps the time linear. The temporaries that it leaves out are the smallest.
  constexpr int64_t kMostTries = 10'000'000;
  std::vector<SharedAddress> all = SharedAddressesOf(liveness);
  std::vector<SharedAddress*> outputs;  // Those that are large enough, the smallest last.
  int64_t tries = 0;
  auto next_output = all.begin();
  for (const SharedAddress& temporary : all) {
    for (; next_output != all.end() && next_output->bytes >= temporary.bytes; ++next_output) {
      if (next_output->is_output) outputs.push_back(&*next_output);
    }
    if (!temporary.is_temporary) continue;
    const int64_t start = temporary.busy.begin()->first, end = temporary.busy.rbegin()->second;
    const auto host = std::find_if(outputs.rbegin(), outputs.rend(), [&](SharedAddress* output) {
      return !output->IsBusy(start, end);
    });
    tries += host - outputs.rbegin();
    if (tries > kMostTries) return;
    if (host == outputs.rend()) continue;
    (*host)->Occupy(start, end);
    for (const ValueId id : temporary.values) liveness.values[id].allocation = (*host)->allocation;
  }
}

}  // namespace xlatool
