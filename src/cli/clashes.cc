#include "cli/clashes.h"

#include "report/units.h"

namespace xlatool {
namespace {

// A list shows one more item rather than "and 1 more", and every clash that is shown needs advice.
constexpr size_t kMostClashesShown = kMostAdvisedClashes - 1;

std::string SetByText(const Clash::Side& side) {
  return side.shortly_set_by.empty() ? "" : Cat(", set by ", Join(side.shortly_set_by, " and "));
}

std::string AdviceText(const ShardingAdvice& advice) {
  std::string place;
  switch (advice.kind) {
    case ShardingOrigin::Kind::kArgument: place = "for the argument "; break;
    case ShardingOrigin::Kind::kResult: place = "in the out_shardings of "; break;
    case ShardingOrigin::Kind::kConstraint: place = "in the constraint at "; break;
    case ShardingOrigin::Kind::kManualRegion: place = "in the specs of the shard_map at "; break;
  }
  return Cat("try ", advice.spec, " ", place, advice.short_place, ", in place of ", advice.was,
             advice.replicates_more ? "; each device then holds more" : "");
}

// Says what is left to do where no change of a single sharding was found to help.
std::string GeneralAdviceText(const Clash& clash) {
  if (clash.is_crossing)
    return "try to give the parts a dimension of their own, unless this is the halo of a stencil";
  return Cat(clash.is_searched ? "no change of one spec was found to send less; " : "",
             "unless this is meant, try to keep ", clash.from.spec, " in all that follows");
}

Json SideJson(const Clash::Side& side) {
  return Json().Add("spec", side.spec).Add("set_by", side.set_by);
}

Description DescribeClash(const Clash& clash) {
  Json advice;
  if (clash.advice)
    advice.Add("at", clash.advice->place)
        .Add("spec", clash.advice->spec)
        .Add("was", clash.advice->was);
  Description out;
  out.Add("source", NullIfEmpty(clash.source))
      .Add("opcode", clash.operation)
      .Add("shape", clash.shape)
      .Add("axes", clash.axes)
      .Add("runs", WholeNumber(clash.runs))
      .Add("sent_bytes", clash.sent_bytes ? WholeNumber(*clash.sent_bytes) : Json())
      .Add("from", SideJson(clash.from))
      .Add("to", clash.is_crossing ? Json() : SideJson(clash.to))
      .Add("try", std::move(advice));

  std::string place = clash.short_source.empty() ? "(no source)" : clash.short_source;
  if (clash.sent_bytes) Append(place, " (", HumanByteCount(*clash.sent_bytes), ")");
  out.Say(Cat(place, ": ", clash.shape, " lies as ", clash.from.spec, SetByText(clash.from)));
  if (clash.is_crossing) {
    out.Say(Cat("  but the ", clash.operation, " moves elements across that split"));
  } else if (clash.to.set_by.empty()) {
    out.Say(Cat("  but the ", clash.operation, " needs it as ", clash.to.spec));
  } else {
    out.Say(Cat("  but is needed as ", clash.to.spec, SetByText(clash.to)));
  }
  out.Say(Cat("  ", clash.advice ? AdviceText(*clash.advice) : GeneralAdviceText(clash)));
  return out;
}

}  // namespace

void DescribeClashes(const ShardingAnswer& answer, Description& out) {
  std::vector<Description> clashes;
  for (const Clash& clash : answer.clashes) clashes.push_back(DescribeClash(clash));
  if (!clashes.empty())
    out.Say(answer.is_partitioned ? "Why arrays are resharded:"
                                  : "Clashes that propagation meets:");
  out.AddList("clashes", std::move(clashes), kMostClashesShown, 2);
  if (answer.is_partitioned) return;
  std::string text = answer.clashes.empty() ? "Propagation meets no clash." : "";
  std::vector<std::string> expected;
  if (answer.expected_gathers > 0)
    expected.push_back(Cat("gather an argument at ", Count(answer.expected_gathers, "place")));
  if (answer.expected_sums > 0)
    expected.push_back(Cat("add up partial sums at ", Count(answer.expected_sums, "place")));
  if (!expected.empty()) Append(text, " Expect the devices to ", Join(expected, ", and to "), ".");
  if (!text.empty()) out.Say(std::string(Trim(text)));
}

}  // namespace xlatool
