#include "hlo/analysis/pairing.h"

#include <algorithm>
#include <set>

#include "hlo/analysis/fingerprint.h"
#include "hlo/analysis/signature.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// The programs that one is compared with. Where a function has thousands, those are the ones near
// its own place and the equal ones, as all pairs would take too long.
class Possibilities {
 public:
  explicit Possibilities(const std::vector<ProgramTraits>& programs) {
    for (size_t place = 0; place < programs.size(); ++place) {
      const ProgramTraits& program = programs[place];
      by_function_[program.function].push_back(place);
      if (program.fingerprint)
        by_content_[{program.function, program.fingerprint->Hex()}].push_back(place);
    }
  }

  // `rank` is the program's place among those of its function, in its own list.
  std::set<size_t> For(const ProgramTraits& program, size_t rank) const {
    constexpr size_t kReach = 100;
    std::set<size_t> places;
    if (const auto all = by_function_.find(program.function); all != by_function_.end()) {
      const size_t middle = std::min(rank, all->second.size());
      for (size_t i = middle - std::min(middle, kReach);
           i < std::min(middle + kReach, all->second.size()); ++i)
        places.insert(all->second[i]);
    }
    const auto equal = program.fingerprint
                           ? by_content_.find({program.function, program.fingerprint->Hex()})
                           : by_content_.end();
    if (equal != by_content_.end())
      places.insert(equal->second.begin(),
                    equal->second.begin() + std::min<ptrdiff_t>(std::ssize(equal->second), kReach));
    return places;
  }

 private:
  std::map<std::string_view, std::vector<size_t>> by_function_;
  std::map<std::pair<std::string_view, std::string>, std::vector<size_t>> by_content_;
};

}  // namespace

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
  const Possibilities possibilities(b);
  std::map<std::string_view, size_t> ranks;
  std::vector<Candidate> candidates;
  for (size_t x = 0; x < a.size(); ++x) {
    for (const size_t y : possibilities.For(a[x], ranks[a[x].function]++)) {
      const ProgramTraits &p = a[x], &q = b[y];
      const double likeness = p.lineage && q.lineage ? p.lineage->Likeness(*q.lineage) : 0;
      candidates.push_back({{p.folder == q.folder, p.fingerprint && p.fingerprint == q.fingerprint,
                             Overlap(p.shapes, q.shapes), likeness},
                            x,
                            y});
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
