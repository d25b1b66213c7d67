#include "hlo/analysis/verify.h"

#include <map>

#include "hlo/text/locate.h"
#include "tests/unit/hlo/modules.h"

namespace xlatool {
namespace {

TEST(Verify, AcceptsEveryOpcode) {
  for (const std::string& name : CasesIn("data/hlo", ".hlo")) {
    const Module module = Parse(ContentOf(name + ".hlo"));
    for (const Fault& fault : Verify(module).faults)
      ADD_FAILURE() << name << ": " << module.At(fault.place).name << ": " << fault.violation.rule;
  }
}

// In data/broken, each line that breaks a rule ends in `// words of the rule | expected | found`.
TEST(Verify, NamesTheRuleAndBothShapes) {
  for (const std::string& name : CasesIn("data/broken", ".hlo")) {
    const std::string text = ContentOf(name + ".hlo");
    const Module module = Parse(text);
    std::map<Place, Violation> found;
    for (const Fault& fault : Verify(module).faults) found[fault.place] = fault.violation;
    ForEachPlace(module, [&](Place place, const Instruction& instruction) {
      const std::string_view line = LineFrom(text, instruction.text_offset);
      SCOPED_TRACE(Cat(name, ": ", instruction.name));
      const Violation& violation = found[place];
      const size_t comment = line.find("// ");
      if (comment == std::string_view::npos) {
        EXPECT_EQ(violation.rule, "");
        return;
      }
      std::vector<std::string_view> wanted = Split(line.substr(comment + 2), '|');
      wanted.resize(3);
      EXPECT_THAT(violation.rule, testing::HasSubstr(Trim(wanted[0])));
      EXPECT_EQ(violation.expected, Trim(wanted[1]));
      EXPECT_EQ(violation.found, Trim(wanted[2]));
    });
  }
}

TEST(Verify, PointsAtWhatIsAtFault) {
  const std::string text = ContentOf("data/broken/movement.hlo");
  const Module module = Parse(text);
  std::map<std::string_view, std::string_view> from_caret;
  for (const Fault& fault : Verify(module).faults) {
    const Instruction& instruction = module.At(fault.place);
    from_caret[instruction.name] =
        LineFrom(text, TextOffsetOf(module, instruction, fault.violation.focus).value());
  }
  EXPECT_THAT(from_caret["e.6"], testing::StartsWith("f32[25] reshape"));
  EXPECT_THAT(from_caret["e.20"], testing::StartsWith("long)"));
  EXPECT_THAT(from_caret["e.35"], testing::StartsWith("slice_sizes="));
}

TEST(Verify, ListsTheOpcodesWithoutARule) {
  const Module module = Parse("HloModule m\nENTRY e {\n ROOT x = f32[2] levitate()\n}");
  EXPECT_THAT(Verify(module).unchecked, testing::ElementsAre("levitate"));
  EXPECT_TRUE(Verify(module).faults.empty());
}

}  // namespace
}  // namespace xlatool
