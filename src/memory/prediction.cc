#include "memory/prediction.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "hlo/lowering/expansions.h"
#include "hlo/lowering/fusion.h"
#include "hlo/lowering/layouts.h"
#include "hlo/lowering/one_device.h"
#include "hlo/lowering/overlap.h"
#include "hlo/lowering/schedule.h"
#include "memory/copies.h"
#include "memory/donation.h"
#include "memory/output_reuse.h"
namespace xlatool {
namespace {

// The range of XLA's temporaries over the predicted ones. docs/memory.md has the measurements.
constexpr double kLeastRatio = 0.6, kMostRatio = 1.5;

int64_t Scaled(int64_t bytes, double ratio) {
  return static_cast<int64_t>(static_cast<double>(std::min(bytes, kMostBytes)) * ratio);
}

Scheduler BestScheduler(Module& module, Backend backend) {
  std::optional<std::pair<int64_t, Scheduler>> best;
  for (const Scheduler scheduler : kSchedulers) {
    ScheduleModule(module, scheduler);
    const int64_t peak = ProfileMemory(module, nullptr, backend).main().peak_bytes;
    if (!best || peak < best->first) best = {peak, scheduler};
  }
  return best->second;
}

}  // namespace

absl::StatusOr<MemoryProfile> PredictMemory(const Module& module, Backend backend) {
  ASSIGN_OR_RETURN(Module one_device, ModuleForOneDevice(module));
  const auto predicted = std::make_shared<Module>(std::move(one_device));
  PairDonorsWithOutputs(*predicted);
  ExpandOperations(*predicted);
  ModelLayouts(*predicted);
  FuseInstructions(*predicted);
  ScheduleModule(*predicted, BestScheduler(*predicted, backend));
  OverlapCollectives(*predicted);
  MemoryProfile profile = ProfileMemory(*predicted, nullptr, backend);
  if (InsertCopies(profile.liveness, *predicted))
    profile = ProfileMemory(*predicted, nullptr, backend);
  ReuseOutputs(profile.liveness);
  SumUpSpaces(nullptr, profile);
  profile.input = &module;
  profile.predicted = predicted;
  return profile;
}

ByteRange LikelyAllocation(const MemoryTotals& predicted) {
  const int64_t certain = predicted.allocated_bytes - predicted.temp_bytes;
  return {AddBytes(certain, Scaled(predicted.temp_bytes, kLeastRatio)),
          AddBytes(certain, Scaled(predicted.temp_bytes, kMostRatio))};
}

int64_t LeastWithRecomputing(const MemoryProfile& predicted) {
  const Liveness& liveness = predicted.liveness;
  std::set<int64_t> lasting, carried;  // Allocations.
  for (const LiveValue& value : liveness.values) {
    if (!value.is_temporary()) lasting.insert(value.allocation);
  }
  for (const Liveness::LoopElement& element : liveness.loop_elements) {
    if (element.result != element.initial)
      carried.insert(liveness.values[element.result].allocation);
  }
  std::vector<LiveRange> needed;
  for (LiveRange range : predicted.RangesIn(0)) {
    if (lasting.contains(range.allocation)) continue;
    if (!carried.contains(range.allocation)) {
      needed.push_back(range);
      needed.back().end = range.start;
      range.start = range.end;
    }
    needed.push_back(range);
  }
  const MemoryTotals& totals = predicted.main().totals;
  const int64_t temporaries = std::ranges::max(BytesInUse(needed, liveness.steps.size()));
  return AddBytes(totals.allocated_bytes - totals.temp_bytes, Scaled(temporaries, kLeastRatio));
}

}  // namespace xlatool
