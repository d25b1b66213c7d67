#include "hlo/analysis/pairing.h"

#include <algorithm>

#include "hlo/analysis/fingerprint.h"
#include "hlo/analysis/signature.h"
#include "shape/text.h"

namespace xlatool {

void ProgramTraits::Describe(const Module& module) {
  if (const absl::StatusOr<Fingerprint> print = TakeFingerprint(module); print.ok())
    fingerprint = print->whole;
  for (const Argument& argument : ArgumentsOf(module)) {
    ++shapes[ShapeText(*argument.shape)];
    ++shapes[Cat(argument.number, ":", ShapeText(*argument.shape), argument.sharding)];
  }
  const Computation& entry = module.entry_computation();
  ++shapes[Cat("->", ShapeText(entry.instructions[entry.root].shape->shape))];
  lineage.emplace(module);
}

std::vector<std::optional<size_t>> PairPrograms(const std::vector<ProgramTraits>& a,
                                                const std::vector<ProgramTraits>& b) {
  struct Candidate {
    std::tuple<bool, bool, double, double> merit;  // What counts most comes first.
    size_t x, y;
  };
  std::multimap<std::string_view, size_t> by_function;
  for (size_t y = 0; y < b.size(); ++y) by_function.emplace(b[y].function, y);
  std::vector<Candidate> candidates;
  for (size_t x = 0; x < a.size(); ++x) {
    for (auto [other, end] = by_function.equal_range(a[x].function); other != end; ++other) {
      const ProgramTraits &p = a[x], &q = b[other->second];
      const double likeness = p.lineage && q.lineage ? p.lineage->Likeness(*q.lineage) : 0;
      candidates.push_back({{p.folder == q.folder, p.fingerprint && p.fingerprint == q.fingerprint,
                             Overlap(p.shapes, q.shapes), likeness},
                            x,
                            other->second});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::merit);
  std::vector<std::optional<size_t>> partners(a.size());
  std::vector<bool> is_taken(b.size());
  for (const Candidate& candidate : candidates) {
    if (partners[candidate.x] || is_taken[candidate.y]) continue;
    partners[candidate.x] = candidate.y;
    is_taken[candidate.y] = true;
  }
  return partners;
}

}  // namespace xlatool
