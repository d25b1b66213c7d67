#include "memory/profile.h"

#include <algorithm>

#include "shape/size.h"

namespace xlatool {
namespace {

template <class Counts>
std::vector<int64_t> LiveBytes(const Liveness& liveness, Counts counts) {
  // Unsigned, so that absurd sizes wrap instead of being undefined.
  std::vector<uint64_t> changes(liveness.steps.size() + 2);
  for (const LiveValue& value : liveness.values) {
    if (!counts(value)) continue;
    changes[value.start] += value.bytes;
    changes[value.end + 1] -= value.bytes;
  }
  std::vector<int64_t> bytes(liveness.steps.size());
  uint64_t live = 0;
  for (size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<int64_t>(std::min<uint64_t>(live += changes[i], INT64_MAX));
  return bytes;
}

void Estimate(const Module& module, MemoryProfile& profile) {
  for (const LiveValue& value : profile.liveness.values) {
    if (value.is_argument) profile.argument_bytes = AddBytes(profile.argument_bytes, value.bytes);
    if (value.is_aliased) profile.alias_bytes = AddBytes(profile.alias_bytes, value.bytes);
  }
  const Computation& entry = module.entry_computation();
  ForEachLeaf(entry.instructions[entry.root].shape->shape, [&](const Shape& leaf, const Index&) {
    profile.output_bytes = AddBytes(profile.output_bytes, PaddedBytes(leaf).value_or(0));
  });
  const std::vector<int64_t> temporaries = LiveBytes(profile.liveness, [](const LiveValue& value) {
    return !value.is_argument && !value.is_output && value.instruction->opcode != "constant";
  });
  profile.temp_bytes = *std::max_element(temporaries.begin(), temporaries.end());
}

}  // namespace

MemoryProfile ProfileMemory(const Module& module, const Assignment* assignment) {
  MemoryProfile profile{.is_estimate = !assignment,
                        .liveness = ComputeLiveness(module, assignment)};
  if (!assignment) Estimate(module, profile);
  for (size_t i = 0; assignment && i < assignment->allocations.size(); ++i) {
    const Assignment::Allocation& allocation = assignment->allocations[i];
    const auto add_if = [&](bool counts, int64_t& sum) {
      sum = AddBytes(sum, counts ? allocation.bytes : 0);
    };
    add_if(allocation.is_parameter, profile.argument_bytes);
    add_if(allocation.is_output, profile.output_bytes);
    add_if(allocation.is_parameter && allocation.is_output, profile.alias_bytes);
    add_if(allocation.is_temporary, profile.temp_bytes);
  }
  profile.live_bytes = LiveBytes(profile.liveness, [](const LiveValue&) { return true; });
  profile.peak_step = std::max_element(profile.live_bytes.begin(), profile.live_bytes.end()) -
                      profile.live_bytes.begin();
  profile.peak_bytes = profile.live_bytes[profile.peak_step];
  const std::vector<LiveValue>& values = profile.liveness.values;
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].start <= profile.peak_step && profile.peak_step <= values[i].end &&
        values[i].bytes > 0)
      profile.at_peak.push_back(i);
  }
  std::stable_sort(profile.at_peak.begin(), profile.at_peak.end(),
                   [&](size_t a, size_t b) { return values[a].bytes > values[b].bytes; });
  return profile;
}

}  // namespace xlatool
