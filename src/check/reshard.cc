// The rule `reshard`: much is sent because two shardings clash.
#include <algorithm>
#include <array>

#include "check/rule.h"
#include "hlo/ir/launch.h"
#include "report/units.h"
#include "shape/text.h"

namespace xlatool {
namespace {

std::string SideText(const Clash::Side& side) {
  if (side.shortly_set_by.empty()) return side.spec;
  return Cat(side.spec, " (set by ", Join(side.shortly_set_by, " and "), ")");
}

std::string ClashText(const Clash& clash) {
  return Cat(clash.shape, " lies as ", SideText(clash.from), ", but is needed as ",
             SideText(clash.to));
}

std::string ReshardFix(const Clash& clash) {
  if (!clash.advice)
    return Cat("Use ", clash.from.spec, " on both sides, with jax.lax.with_sharding_constraint.");
  const ShardingAdvice& advice = *clash.advice;
  // These are in the order of ShardingOrigin::Kind.
  constexpr auto kPlaces =
      std::to_array<std::string_view>({"for the argument", "in the out_shardings of",
                                       "in the constraint at", "in the shard_map at"});
  return Cat("Use ", advice.spec, " in place of ", advice.was, " ",
             kPlaces[static_cast<size_t>(advice.kind)], " ", advice.short_place, ".",
             advice.replicates_more ? " Each device then holds more." : "");
}

// A step must return its weights as it took them. If it updates them in pieces, as ZeRO-1 does, it
// gathers them on purpose.
bool GathersNewWeights(const Clash& clash, const ShardingAnswer& sharding) {
  if (clash.axes && std::ranges::any_of(*clash.axes, [&](const std::string& axis) {
        return Contains(clash.to.spec, Cat("'", axis, "'"));
      }))
    return false;
  bool is_returned = false, is_taken = false;
  for (const PlacedArray& array : sharding.arrays) {
    if (!array.whole || !array.sharding || ShapeText(*array.whole) != clash.shape ||
        sharding.layout.Text(*array.sharding, array.whole->rank()) != clash.to.spec)
      continue;
    (array.is_result() ? is_returned : is_taken) = true;
  }
  return is_returned && is_taken;
}

// One wrong spec makes an array move there and back, and its gradient too. Those clashes are one
// finding. Returns the dearest first.
std::vector<std::vector<const Clash*>> ClashesByCause(const ShardingAnswer& sharding) {
  std::vector<std::vector<const Clash*>> groups;
  for (const Clash& clash : sharding.clashes) {
    // A crossing, such as a stencil's halo, sends data under any spec that splits that dimension.
    if (clash.is_crossing || !clash.sent_bytes || GathersNewWeights(clash, sharding)) continue;
    const auto has_same_cause = [&](const std::vector<const Clash*>& group) {
      if (!group[0]->advice) return group[0]->source == clash.source;
      const std::string& place = group[0]->advice->place;
      return std::ranges::count(clash.from.set_by, place) +
                 std::ranges::count(clash.to.set_by, place) >
             0;
    };
    if (const auto group = std::ranges::find_if(groups, has_same_cause); group != groups.end()) {
      group->push_back(&clash);
    } else {
      groups.push_back({&clash});
    }
  }
  return groups;
}

absl::Status CheckReshards(const Subject& subject, Findings& findings) {
  constexpr double kMuchTraffic = 256 << 20;
  if (subject.partitions == 1) {
    findings.Pass();
    return absl::OkStatus();
  }
  if (!IsPartitioned(subject.memory.input()) || IsPartitioned(subject.module())) {
    findings.Skip(
        IsPartitioned(subject.module())
            ? "needs a dump with the program before and after compiling"
            : "needs the compiled program too (`sharding` predicts the clashes without it)");
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const ShardingAnswer* sharding, subject.sharding.Get());
  for (const std::vector<const Clash*>& clashes : ClashesByCause(*sharding)) {
    const Clash& dearest = *clashes[0];
    double bytes = 0;
    for (const Clash* clash : clashes) bytes += *clash->sent_bytes;
    // If no change of a spec sends less, the move is part of the design.
    if (bytes < kMuchTraffic || (dearest.is_searched && !dearest.advice)) continue;
    Finding finding{.at = NamesOfLine(subject.module().name, dearest.source, dearest.short_source),
                    .message = Cat("Each device sends ", HumanByteCount(bytes),
                                   " because two shardings clash: ", ClashText(dearest), "."),
                    .fix = ReshardFix(dearest),
                    .bytes = static_cast<int64_t>(std::min(bytes, 0x1p62))};
    for (const Clash* clash : std::span(clashes).subspan(1))
      finding.details.push_back(Cat(clash->short_source, ": ", HumanByteCount(*clash->sent_bytes),
                                    ", from ", clash->from.spec, " to ", clash->to.spec));
    findings.Add(std::move(finding));
  }
  return absl::OkStatus();
}

const Registration<Rule> kReshardRule({.name = "reshard", .of_program = CheckReshards});

}  // namespace
}  // namespace xlatool
