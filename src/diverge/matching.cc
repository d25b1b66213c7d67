#include "diverge/matching.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace xlatool::diverge {
namespace {

// Beyond this, the sums of unrelated arrays agree too.
constexpr double kLoosestTolerance = 0.03;
// Beyond this, some extreme of any large array is near a given number.
constexpr double kLoosestRadius = 2e-5;

double ToleranceFor(double noise) {
  return std::min(kNoiseMargin * noise + kErrorOfF64, kLoosestTolerance);
}

// Returns the position of the sorted list's nearest number. The list must not be empty.
size_t NearestIn(const std::vector<double>& sorted, double number) {
  const size_t after = std::ranges::lower_bound(sorted, number) - sorted.begin();
  if (after == sorted.size()) return after - 1;
  return after > 0 && number - sorted[after - 1] < sorted[after] - number ? after - 1 : after;
}

// Returns the relative error of the outermost extremes, which is a second opinion on the sums'.
double ErrorOfExtremes(const Sketch& a, const Sketch& b) {
  if (a.extremes.empty() || b.extremes.empty()) return 0;
  double difference = 0, squares = 0;
  for (size_t i = 0; i < std::min(kEnoughElements, a.extremes.size()); ++i) {
    // An array of one sign has only one outer end.
    const double low = std::min(a.extremes[i], 0.0);
    const double high = std::max(a.extremes[a.extremes.size() - 1 - i], 0.0);
    for (const double own : {low, high}) {
      if (own == 0) continue;
      difference += std::pow(own - b.extremes[NearestIn(b.extremes, own)], 2);
      squares += own * own;
    }
  }
  return std::sqrt(difference / squares);
}

bool IsFirm(const Sketch& sketch, size_t compared, double error, double noise) {
  // An array that repeats a few numbers, such as 1 / N, has them whatever its operands are.
  if (error <= kErrorOfF64)
    return compared >= std::min<size_t>(kEnoughElements / 2, sketch.sums.count);
  return compared >= kEnoughElements && error <= noise && !sketch.sums.IsFlat();
}

// One content, or several that may be the pieces of one array on the other side.
struct Pool {
  Sums sums;
  double noise = 0;
  std::vector<int32_t> members;
};

// Returns the sets of contents that one instruction gives over devices or over a loop, and those of
// products with one left factor, which the other side may have fused.
std::set<std::vector<int32_t>> PiecesOf(const Trace& trace) {
  enum Over : uint8_t { kAll, kDevices, kInnerLoop, kOuterLoop, kFactor };
  std::map<std::tuple<Over, const void*, size_t, Index>, std::set<int32_t>> groups;
  for (const Value& value : trace.values) {
    if (value.sketch == kNone || !value.is_float || value.role < Value::Role::kPicks) continue;
    const Index& loops = value.iterations;
    const auto add = [&](Over over, Index rest) {
      groups[{over, value.step, value.leaf, std::move(rest)}].insert(value.sketch);
    };
    if (value.device || !loops.empty()) add(kAll, {});
    if (value.device && !loops.empty()) add(kDevices, loops);
    if (loops.size() > 1) {
      add(kInnerLoop, {loops.begin(), loops.end() - 1});
      add(kOuterLoop, {loops.begin() + 1, loops.end()});
    }
    if (value.op == Op::kDot && !value.operands.empty())
      groups[{kFactor, trace.ContentOf(value.operands[0]), 0, {}}].insert(value.sketch);
  }
  std::set<std::vector<int32_t>> pieces;
  for (const auto& [key, members] : groups) {
    if (members.size() > 1) pieces.emplace(members.begin(), members.end());
  }
  return pieces;
}

// Returns a pool for each content and for each set of pieces, sorted by their norms.
std::vector<Pool> PoolsOf(const Trace& trace) {
  std::vector<Pool> pools;
  const auto add = [&](const std::vector<int32_t>& members) {
    Pool& pool = pools.emplace_back(Pool{.members = members});
    for (const int32_t member : members) {
      pool.sums += trace.contents[member].sketch.sums;
      pool.noise = std::max(pool.noise, trace.contents[member].noise);
    }
  };
  for (int32_t content = 0; content < std::ssize(trace.contents); ++content) add({content});
  std::ranges::for_each(PiecesOf(trace), add);
  std::ranges::stable_sort(pools, {}, [](const Pool& pool) { return pool.sums.squares; });
  return pools;
}

// Returns the pool that agrees best, or null. The search goes outwards from the nearest norm.
const Pool* BestPool(const Pool& own, const std::vector<Pool>& others, double& error) {
  constexpr int64_t kMostTried = 1000;
  // Zeros and masks do not count, but with a loose tolerance a like size has to make up for chance.
  constexpr double kBeyondChance = 1e-4;
  const auto middle = std::ranges::lower_bound(others, own.sums.squares, {},
                                               [](const Pool& pool) { return pool.sums.squares; }) -
                      others.begin();
  const Pool* best = nullptr;
  error = kLoosestTolerance;
  for (const int64_t step : {1, -1}) {
    int64_t i = step > 0 ? middle : middle - 1;
    for (; i >= 0 && i < std::ssize(others) && std::abs(i - middle) < kMostTried; i += step) {
      const Pool& other = others[i];
      if (std::abs(other.sums.squares - own.sums.squares) > 3 * error * own.sums.squares) break;
      const double distance = DistanceOf(own.sums, other.sums);
      const bool is_by_chance = distance > kBeyondChance && own.sums.count != other.sums.count;
      if (distance >= error || is_by_chance || other.noise >= kRuinedByRounding ||
          distance > ToleranceFor(own.noise + other.noise))
        continue;
      best = &other;
      error = distance;
    }
  }
  return best;
}

void MatchWholes(const Trace& trace, const std::vector<Pool>& pools, const Trace& other_trace,
                 const std::vector<Pool>& others, Matches& matches) {
  for (const Pool& pool : pools) {
    double error = 0;
    const Pool* const other = BestPool(pool, others, error);
    if (!other) continue;
    const Content& partner = other_trace.contents[other->members[0]];
    const bool is_one_to_one = pool.members.size() + other->members.size() == 2;
    for (const int32_t member : pool.members) {
      const Sketch& sketch = trace.contents[member].sketch;
      const double worst =
          is_one_to_one ? std::max(error, ErrorOfExtremes(sketch, partner.sketch)) : error;
      if (matches[member].exists() && matches[member].error <= error) continue;
      matches[member] = {Match::Kind::kWhole, partner.first, error,
                         IsFirm(sketch, sketch.Variety(), worst, pool.noise + other->noise)};
    }
  }
}

// The extremes that two contents have in common.
struct Overlap {
  Both<std::vector<size_t>> positions;
  double error = 0;
};

// Returns nullopt if so few are common, or so loosely, that chance could explain it.
std::optional<Overlap> OverlapOf(const Content& few, const Content& many) {
  constexpr double kLeastEvidence = 14, kLeastDistance = 1e-14;
  const std::vector<double>&own = few.sketch.extremes, &others = many.sketch.extremes;
  const double radius = std::min(ToleranceFor(few.noise + many.noise), kLoosestRadius);
  const double typical = few.sketch.sums.RootMeanSquare();
  Overlap overlap;
  double evidence = 0, difference = 0, squares = 0, tried = 0;
  for (size_t i = 0; i < own.size(); ++i) {
    if (many.sketch.IsInGap(own[i])) continue;
    ++tried;
    const size_t nearest = NearestIn(others, own[i]);
    const double distance = std::abs(own[i] - others[nearest]), size = std::abs(own[i]);
    if (distance > radius * std::max(size, typical)) continue;
    const size_t below = std::max<size_t>(nearest, 2) - 2;
    const size_t above = std::min(nearest + 2, others.size() - 1);
    double spacing = size;
    if (above > below)
      spacing =
          std::min(size, (others[above] - others[below]) / static_cast<double>(above - below));
    evidence += std::log(spacing / (2 * std::max(distance, kLeastDistance * size)));
    difference += distance * distance;
    squares += std::pow(std::max(size, typical), 2);
    overlap.positions[0].push_back(i);
    overlap.positions[1].push_back(nearest);
  }
  // The more were tried, the nearer the nearest come by chance.
  const auto hits = static_cast<double>(overlap.positions[0].size());
  if (hits == 0 || evidence - hits * (std::log(tried / hits) + 1) < kLeastEvidence)
    return std::nullopt;
  overlap.error = std::sqrt(difference / squares);
  return overlap;
}

// Collects which extremes of a content the other side has.
class Coverage {
 public:
  void Add(const Content& own, const Content& other, const std::vector<size_t>& positions,
           double error) {
    is_hit_.resize(own.sketch.extremes.size());
    for (const size_t position : positions) is_hit_[position] = true;
    gap_from_ = std::min(gap_from_, other.sketch.gap_from);
    gap_to_ = std::max(gap_to_, other.sketch.gap_to);
    has_equally_large_ |= other.sketch.sums.count == own.sketch.sums.count;
    elements_ += other.sketch.sums.count;
    error_ = std::max(error_, error);
    noise_ = std::max(noise_, own.noise + other.noise);
    if (positions.size() <= most_hits_) return;
    most_hits_ = positions.size();
    partner_ = &other;
  }

  Match MatchOf(const Content& own, const Value& value) const {
    if (!partner_) return {};
    const Sketch& sketch = own.sketch;
    // If the sums of equally many elements differ, so do the elements or how often each occurs.
    if (!value.moves() && has_equally_large_) return {};
    // Unless the partner is far larger, the outermost elements cannot lie in its gap.
    constexpr int64_t kFarLarger = 16;
    const bool has_ends = (is_hit_.front() || sketch.extremes.front() > 0) &&
                          (is_hit_.back() || sketch.extremes.back() < 0);
    if (partner_->sketch.sums.count < kFarLarger * sketch.sums.count && !has_ends) return {};
    size_t compared = 0;
    for (size_t i = 0; i < is_hit_.size(); ++i) {
      const double element = sketch.extremes[i];
      if (is_hit_[i]) {
        ++compared;
      } else if (element <= gap_from_ || element >= gap_to_) {
        return {};
      }
    }
    // All extremes can lie in one row, such as that of the first token.
    constexpr int64_t kMostUnseen = 4;
    const bool is_enough = compared >= std::min(kEnoughElements, sketch.extremes.size()) &&
                           kMostUnseen * elements_ >= sketch.sums.count;
    return {Match::Kind::kWithin, partner_->first, error_,
            is_enough && IsFirm(sketch, compared, error_, noise_)};
  }

 private:
  std::vector<bool> is_hit_;
  double gap_from_ = 0, gap_to_ = 0, error_ = 0, noise_ = 0;
  size_t most_hits_ = 0;
  int64_t elements_ = 0;  // Of all partners together.
  bool has_equally_large_ = false;
  const Content* partner_ = nullptr;
};

struct Probe {
  double element, reach;
  int32_t content;
};

// Returns the outermost extremes of each content, and a few others, sorted.
std::vector<Probe> ProbesOfContents(const Trace& trace) {
  constexpr size_t kOutermost = 4, kOthers = 8;
  std::vector<Probe> probes;
  for (int32_t content = 0; content < std::ssize(trace.contents); ++content) {
    const std::vector<double>& extremes = trace.contents[content].sketch.extremes;
    const double radius = std::min(ToleranceFor(2 * trace.contents[content].noise), kLoosestRadius);
    const size_t stride = extremes.size() / kOthers + 1;
    for (size_t i = 0; i < extremes.size(); ++i) {
      if (i < kOutermost || i + kOutermost >= extremes.size() || i % stride == 0)
        probes.push_back({extremes[i], radius * std::abs(extremes[i]), content});
    }
  }
  std::ranges::sort(probes, {}, &Probe::element);
  return probes;
}

// Returns the contents of which `content` has one probe exactly, or several nearly.
std::vector<int32_t> CandidatesFor(const Content& content, const std::vector<Probe>& probes) {
  constexpr int64_t kNeighbors = 4;
  constexpr double kLeastScore = 25, kLeastDistance = 1e-14;
  std::map<int32_t, double> scores;
  auto after = probes.begin();
  for (const double element : content.sketch.extremes) {
    after = std::ranges::lower_bound(after, probes.end(), element, {}, &Probe::element);
    // Slices and gathers repeat an element in many contents, so all that are equal count.
    const auto try_probe = [&](const Probe& probe, int64_t rank) {
      constexpr int64_t kMostEqual = 64;
      const double distance = std::abs(probe.element - element);
      const double relative = distance / std::abs(element);
      if (distance > probe.reach || rank >= (relative < kErrorOfF64 ? kMostEqual : kNeighbors))
        return false;
      scores[probe.content] -= std::log(std::max(relative, kLeastDistance));
      return true;
    };
    for (auto up = after; up != probes.end() && try_probe(*up, up - after);) ++up;
    for (auto down = after; down != probes.begin() && try_probe(down[-1], after - down);) --down;
  }
  std::vector<int32_t> candidates;
  for (const auto& [candidate, score] : scores) {
    if (score >= kLeastScore) candidates.push_back(candidate);
  }
  return candidates;
}

void MatchPieces(const Both<const Trace*>& traces, Both<Matches>& matches) {
  Both<std::vector<Coverage>> coverages;
  std::set<Both<int32_t>> pairs;
  for (const size_t side : kSides) {
    const std::vector<Content>& contents = traces[side]->contents;
    coverages[side].resize(contents.size());
    const std::vector<Probe> probes = ProbesOfContents(*traces[1 - side]);
    for (int32_t content = 0; content < std::ssize(contents); ++content) {
      for (const int32_t other : CandidatesFor(contents[content], probes)) {
        if (matches[side][content].exists() && matches[1 - side][other].exists()) continue;
        pairs.insert(side == 0 ? Both<int32_t>{content, other} : Both<int32_t>{other, content});
      }
    }
  }
  for (const Both<int32_t>& pair : pairs) {
    const auto content = [&](size_t side) -> auto& { return traces[side]->contents[pair[side]]; };
    const size_t few = content(0).sketch.sums.count < content(1).sketch.sums.count ? 0 : 1;
    const std::optional<Overlap> overlap = OverlapOf(content(few), content(1 - few));
    if (!overlap) continue;
    for (const size_t side : kSides)
      coverages[side][pair[side]].Add(content(side), content(1 - side),
                                      overlap->positions[side == few ? 0 : 1], overlap->error);
  }
  for (const size_t side : kSides) {
    for (size_t i = 0; i < matches[side].size(); ++i) {
      const Content& content = traces[side]->contents[i];
      if (!matches[side][i].exists() && content.sketch.sums.nans == 0)
        matches[side][i] = coverages[side][i].MatchOf(content, traces[side]->values[content.first]);
    }
  }
}

}  // namespace

Both<Matches> MatchValues(const Both<const Trace*>& traces) {
  const Both<std::vector<Pool>> pools = {PoolsOf(*traces[0]), PoolsOf(*traces[1])};
  Both<Matches> matches;
  for (const size_t side : kSides) {
    matches[side].resize(traces[side]->contents.size());
    MatchWholes(*traces[side], pools[side], *traces[1 - side], pools[1 - side], matches[side]);
  }
  MatchPieces(traces, matches);
  return matches;
}

}  // namespace xlatool::diverge
