#include "document/recompiles.h"

#include "hlo/analysis/recompile.h"

namespace xlatool {

const std::optional<Lineage>& Recompiles::LineageOf(size_t place) {
  const auto [known, is_new] = lineages_.try_emplace(place);
  if (!is_new) return known->second;
  const absl::StatusOr<Document> document = OpenStage(programs_[place].FirstStage());
  if (document.ok()) known->second.emplace(**OnlyModule(*document));
  return known->second;
}

std::optional<size_t> Recompiles::Predecessor(size_t place) {
  const std::string function = FunctionName(programs_[place].name);
  for (size_t earlier = place; earlier-- > 0 && programs_[earlier].run == programs_[place].run;) {
    if (FunctionName(programs_[earlier].name) != function) continue;
    if (!IsAnonymous(function)) return earlier;
    const std::optional<Lineage>&own = LineageOf(place), &other = LineageOf(earlier);
    if (own && other && own->IsSameFunction(*other)) return earlier;
  }
  return std::nullopt;
}

std::string Recompiles::Cause(size_t before, size_t after) const {
  Stage first = programs_[before].FirstStage(), second = programs_[after].FirstStage();
  // Two different stages would differ by what the compiler did.
  if (first.phase() != second.phase()) {
    first = programs_[before].LastStage();
    second = programs_[after].LastStage();
  }
  if (first.phase() != second.phase()) return "the dump has no stage of both to compare";
  const absl::StatusOr<Document> a = OpenStage(first), b = OpenStage(second);
  constexpr const char* kUnreadable = "one of the two cannot be read";
  if (!a.ok() || !b.ok()) return kUnreadable;
  return WhyRecompiled(**OnlyModule(*a), **OnlyModule(*b)).value_or(kUnreadable);
}

}  // namespace xlatool
