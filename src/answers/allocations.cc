#include "answers/allocations.h"

#include <algorithm>
#include <map>
#include <set>

#include "io/file.h"
#include "memory/spaces.h"
#include "shape/text.h"

namespace xlatool {
namespace {

std::string KindOf(const Assignment::Allocation& allocation) {
  if (allocation.parameter)
    return Cat("argument ", *allocation.parameter, allocation.is_output ? ", output" : "");
  if (allocation.is_output) return "output";
  return allocation.is_temporary ? "temporaries" : "constant or scratch";
}

AllocationsAnswer NamedAndSorted(AllocationsAnswer answer, Backend backend) {
  for (AllocationsAnswer::Space& space : answer.spaces)
    space.name = SpaceName(space.space, backend);
  for (AllocationsAnswer::Block& block : answer.blocks)
    block.space = MemoryHolding(block.space, backend);
  std::ranges::stable_sort(answer.blocks, std::greater(), &AllocationsAnswer::Block::bytes);
  return answer;
}

}  // namespace

AllocationsAnswer ExplainAssignment(const std::string& path, const Assignment& assignment) {
  AllocationsAnswer answer{path, /*is_usage_report=*/false};
  const Backend backend = BackendOf(BaseName(path), nullptr);
  if (!assignment.defect.empty())
    answer.warnings.push_back(Cat(
        path,
        ": the buffer assignment seems cut short, so the totals are too low: ", assignment.defect));
  std::vector<const Assignment::Value*> largest(assignment.allocations.size());
  for (const Assignment::Value& value : assignment.values) {
    const Assignment::Value*& known = largest[value.allocation];
    if (!known || value.bytes > known->bytes) known = &value;
  }
  std::set<int64_t> spaces = {0};
  for (size_t i = 0; i < largest.size(); ++i) {
    const Assignment::Allocation& allocation = assignment.allocations[i];
    spaces.insert(MemoryHolding(allocation.space, backend));
    answer.blocks.push_back({allocation.bytes, allocation.space, KindOf(allocation)});
    if (!largest[i]) continue;
    const absl::StatusOr<Shape> shape = ParseShape(largest[i]->shape);
    answer.blocks.back().shape = shape.ok() ? ShapeText(*shape) : largest[i]->shape;
    answer.blocks.back().instruction = largest[i]->name;
  }
  for (const int64_t space : spaces)
    answer.spaces.push_back({space, "", TotalsOf(assignment.allocations, space, backend), true});
  return NamedAndSorted(std::move(answer), backend);
}

AllocationsAnswer ExplainUsage(const std::string& path, const UsageReport& usage) {
  AllocationsAnswer answer{path, /*is_usage_report=*/true};
  const Backend backend = BackendOf(BaseName(path), nullptr);
  for (const UsageReport::Entry& entry : usage.entries)
    answer.blocks.push_back({entry.bytes, entry.space, "", entry.content});
  std::map<int64_t, int64_t> allocated = {{0, 0}};
  // The bytes of spaces that are only a part of another memory. Those hold only temporaries.
  int64_t coloured_bytes = 0;
  for (const auto& [space, bytes] : usage.allocated_bytes) {
    const int64_t memory = MemoryHolding(space, backend);
    allocated[memory] = AddBytes(allocated[memory], bytes);
    if (memory != space) coloured_bytes = AddBytes(coloured_bytes, bytes);
  }
  for (const auto& [space, bytes] : allocated)
    answer.spaces.push_back({space, "", {.allocated_bytes = bytes}, false});

  AllocationsAnswer::Space& main =
      *std::ranges::find(answer.spaces, 0, &AllocationsAnswer::Space::space);
  const int64_t total = allocated[0];
  main.has_parts = !usage.allocations.empty();
  main.totals.temp_bytes = std::min(AddBytes(usage.shared_end, coloured_bytes), total);
  if (main.has_parts) {
    std::vector<Assignment::Allocation> listed;
    for (const auto& [number, allocation] : usage.allocations) listed.push_back(allocation);
    main.totals = TotalsOf(listed, 0, backend);
    const int64_t unlisted = total - std::exchange(main.totals.allocated_bytes, total);
    // The sizes have about three digits, so a remainder below 1% of the total is only rounding.
    constexpr int64_t kRoundingShare = 100;
    if (unlisted > total / kRoundingShare) main.unlisted_bytes = unlisted;
  }
  return NamedAndSorted(std::move(answer), backend);
}

}  // namespace xlatool
