#include "memory/profile.h"

#include <algorithm>
#include <set>

#include "memory/placement.h"
#include "shape/size.h"

namespace xlatool {
namespace {

MemoryTotals EstimateTotals(const MemoryProfile& profile, const std::vector<LiveRange>& ranges,
                            int64_t space) {
  MemoryTotals totals;
  int64_t constant_bytes = 0;
  std::set<int64_t> lasting;  // The allocations of arguments, outputs and constants.
  for (const LiveRange& range : ranges) {
    const LiveValue& value = profile.liveness.values[range.value];
    if (value.is_argument) totals.argument_bytes = AddBytes(totals.argument_bytes, value.bytes);
    if (value.is_donated) totals.alias_bytes = AddBytes(totals.alias_bytes, value.bytes);
    if (value.is_constant) constant_bytes = AddBytes(constant_bytes, value.bytes);
    if (!value.is_temporary()) lasting.insert(value.allocation);
  }
  for (const auto& [shape, value] : profile.liveness.outputs) {
    if (profile.liveness.values[value].space == space)
      totals.output_bytes = AddBytes(totals.output_bytes, PaddedBytes(*shape).value_or(0));
  }
  totals.alias_bytes = std::min(totals.alias_bytes, totals.output_bytes);
  std::vector<LiveRange> temporaries = ranges;
  std::erase_if(temporaries,
                [&](const LiveRange& range) { return lasting.contains(range.allocation); });
  totals.temp_bytes = std::ranges::max(BytesInUse(temporaries, profile.liveness.steps.size()));
  for (const int64_t bytes : {totals.argument_bytes, totals.output_bytes - totals.alias_bytes,
                              totals.temp_bytes, constant_bytes})
    totals.allocated_bytes = AddBytes(totals.allocated_bytes, bytes);
  return totals;
}

SpaceProfile ProfileSpace(const MemoryProfile& profile, const Assignment* assignment,
                          int64_t space) {
  const std::vector<LiveRange> ranges = profile.RangesIn(space);
  SpaceProfile result{space,
                      assignment ? TotalsOf(assignment->allocations, space, profile.backend)
                                 : EstimateTotals(profile, ranges, space),
                      BytesInUse(ranges, profile.liveness.steps.size())};
  result.peak_step = std::ranges::max_element(result.live_bytes) - result.live_bytes.begin();
  result.peak_bytes = result.live_bytes[result.peak_step];
  result.at_peak = SharesAt(ranges, result.peak_step);
  if (!assignment)
    result.totals.allocated_bytes = std::max(result.totals.allocated_bytes, result.peak_bytes);
  return result;
}

}  // namespace

std::vector<LiveRange> MemoryProfile::RangesIn(int64_t space) const {
  std::vector<LiveRange> ranges;
  for (ValueId id = 0; id < std::ssize(liveness.values); ++id) {
    if (liveness.values[id].space == space) ranges.push_back(RangeOf(liveness, id));
  }
  return ranges;
}

MemoryProfile ProfileMemory(const Module& module, const Assignment* assignment, Backend backend) {
  MemoryProfile profile{&module, !assignment, backend, ComputeLiveness(module, assignment)};
  for (LiveValue& value : profile.liveness.values)
    value.space = MemoryHolding(value.space, backend);
  if (!assignment) PlaceValues(profile.liveness);
  SumUpSpaces(assignment, profile);
  return profile;
}

void SumUpSpaces(const Assignment* assignment, MemoryProfile& profile) {
  std::set<int64_t> others;
  for (const LiveValue& value : profile.liveness.values) {
    if (value.space != 0 && value.bytes > 0) others.insert(value.space);
  }
  profile.spaces = {ProfileSpace(profile, assignment, 0)};
  for (const int64_t space : others)
    profile.spaces.push_back(ProfileSpace(profile, assignment, space));
}

}  // namespace xlatool
