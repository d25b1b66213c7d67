#include "figures.h"

#include <array>

#include "hlo/cost/program.h"
#include "report/units.h"

namespace xlatool {
namespace {

MemoryDelta MemoryDeltaOf(const ProgramMemory& a, const ProgramMemory& b) {
  MemoryDelta delta{a.profile.is_estimate || b.profile.is_estimate};
  const auto figures_of = [&](const MemoryProfile& profile) {
    return profile.is_estimate == delta.is_estimate
               ? profile.main()
               : ProfileMemory(*profile.module, nullptr).main();
  };
  const SpaceProfile before = figures_of(a.profile), after = figures_of(b.profile);
  delta.peak_bytes = after.peak_bytes - before.peak_bytes;
  for (const MemoryFigure& figure : kMemoryFigures)
    delta.totals.*figure.bytes = after.totals.*figure.bytes - before.totals.*figure.bytes;
  return delta;
}

std::optional<CostDelta> CostDeltaOf(const Module& a, const Module& b) {
  const absl::StatusOr<ProgramCost> before = CostOfProgram(a), after = CostOfProgram(b);
  if (!before.ok() || !after.ok()) return std::nullopt;
  const auto is_complete = [](const ProgramCost& cost) {
    return !cost.total.is_partial && cost.unknown_loops.empty();
  };
  return CostDelta{after->total.flops - before->total.flops,
                   after->total.bytes - before->total.bytes,
                   is_complete(*before) && is_complete(*after)};
}

// Those of the figures that changed, with their signs.
class Changes {
 public:
  void Add(const char* word, double amount, std::string (*spell)(double)) {
    if (amount != 0) texts_.push_back(Cat(word, amount > 0 ? " +" : " ", spell(amount)));
  }
  std::string ToString() const { return texts_.empty() ? "the same" : Join(texts_, ", "); }

 private:
  std::vector<std::string> texts_;
};

std::string MemoryText(const MemoryDelta& delta) {
  Changes changes;
  for (const MemoryFigure& figure : kMemoryFigures)
    changes.Add(figure.word, static_cast<double>(delta.totals.*figure.bytes), HumanByteCount);
  changes.Add("peak", static_cast<double>(delta.peak_bytes), HumanByteCount);
  return Cat(delta.is_estimate ? "memory (estimate): " : "memory: ", changes.ToString());
}

std::string CostText(const CostDelta& delta) {
  Changes changes;
  changes.Add("flops", delta.flops, HumanCount);
  changes.Add("bytes moved", delta.bytes, HumanByteCount);
  return Cat(delta.is_complete ? "cost: " : "cost (as far as it is known): ", changes.ToString());
}

}  // namespace

void FigureDeltas::Add(const FigureDeltas& other) {
  if (!other.memory) memory.reset();
  if (!other.cost) cost.reset();
  if (memory) {
    memory->is_estimate |= other.memory->is_estimate;
    memory->peak_bytes += other.memory->peak_bytes;
    for (const MemoryFigure& figure : kMemoryFigures)
      memory->totals.*figure.bytes += other.memory->totals.*figure.bytes;
  }
  if (cost) {
    cost = {cost->flops + other.cost->flops, cost->bytes + other.cost->bytes,
            cost->is_complete && other.cost->is_complete};
  }
}

void FigureDeltas::AddLines(const std::string& indent, Comparison& result) const {
  result.lines.push_back(
      {indent + (memory ? MemoryText(*memory) : "memory: unknown, as sizes are symbolic")});
  if (cost) result.lines.push_back({indent + CostText(*cost)});
}

Json FigureDeltas::MemoryJson() const {
  if (!memory) return {};
  Json json = Json().Add("basis", BasisName(memory->is_estimate));
  for (const MemoryFigure& figure : kMemoryFigures)
    json.Add(figure.key, memory->totals.*figure.bytes);
  return json.Add("peak_bytes", memory->peak_bytes);
}

Json FigureDeltas::CostJson() const {
  if (!cost) return {};
  return Json()
      .Add("flops", WholeNumber(cost->flops))
      .Add("bytes", WholeNumber(cost->bytes))
      .Add("complete", cost->is_complete);
}

FigureDeltas DeltasOf(const ProgramMemory& a, const ProgramMemory& b, Comparison& result) {
  for (const ProgramMemory* side : {&a, &b})
    result.notes.insert(result.notes.end(), side->warnings.begin(), side->warnings.end());
  if (!a.has_figures || !b.has_figures) return {std::nullopt, std::nullopt};
  return {MemoryDeltaOf(a, b), CostDeltaOf(*a.profile.module, *b.profile.module)};
}

}  // namespace xlatool
