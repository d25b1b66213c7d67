#include "hlo/ir/builder.h"

#include "hlo/ir/uses.h"
#include "tests/unit/hlo/modules.h"

namespace xlatool {
namespace {

class Builder : public testing::Test {
 protected:
  int32_t Add(std::string_view name, Op op, Positions operands) {
    return body_.Add(
        {.name = name, .opcode = &OpcodeOf(op), .shape = scalar_, .operands = operands});
  }

  absl::StatusOr<Module> Finish() {
    builder_.module().name = "m";
    builder_.module().entry = builder_.Add(std::move(body_), "main");
    return std::move(builder_).Finish();
  }

  // The entry's lines.
  std::string Body() {
    const std::string text = Print(Finish().value(), HloStyle::kShort);
    const size_t start = text.find("{\n") + 2;
    return text.substr(start, text.rfind('}') - start);
  }

  ModuleBuilder builder_;
  ComputationBuilder body_;
  const SharedShape* scalar_ = builder_.storage().Share(ArrayShape(TypeNamed("f32"), {}));
};

TEST_F(Builder, NumbersParametersAndMakesNamesUnique) {
  const int32_t first = body_.AddParameter("x", scalar_), second = body_.AddParameter("x", scalar_);
  Add("sum", Op::kAdd, {first, second});
  EXPECT_EQ(Body(),
            "  x = f32[] parameter(0)\n"
            "  x.1 = f32[] parameter(1)\n"
            "  ROOT sum = f32[] add(x, x.1)\n");
}

TEST_F(Builder, ReplacesUsesExceptInTheReplacement) {
  const int32_t x = body_.AddParameter("x", scalar_);
  body_.SetRoot(Add("sum", Op::kAdd, {x, x}));
  const ComputationBuilder::Replacement replacement = {x, Add("minus", Op::kNegate, {x})};
  body_.ReplaceUses({&replacement, 1});
  EXPECT_EQ(Body(),
            "  x = f32[] parameter(0)\n"
            "  minus = f32[] negate(x)\n"
            "  ROOT sum = f32[] add(minus, minus)\n");
}

TEST_F(Builder, PrunesAndClosesTheGapsBetweenParameters) {
  Add("dead", Op::kNegate, {body_.AddParameter("unused", scalar_)});
  Add("live", Op::kNegate, {body_.AddParameter("used", scalar_)});
  body_.Prune();
  EXPECT_EQ(Body(), "  used = f32[] parameter(0)\n  ROOT live = f32[] negate(used)\n");
}

TEST_F(Builder, RefusesACycle) {
  Add("a", Op::kNegate, {1});
  Add("b", Op::kNegate, {0});
  EXPECT_THAT(MessageOf(Finish().status()), testing::HasSubstr("form a cycle"));
}

TEST_F(Builder, RefusesAWrongNumberOfOperands) {
  Add("sum", Op::kAdd, {body_.AddParameter("x", scalar_)});
  EXPECT_THAT(MessageOf(Finish().status()), testing::HasSubstr("2 operands"));
}

TEST(ModuleBuilder, PrunesWhatTheEntryDoesNotCall) {
  ModuleBuilder builder(CaseModule("control"));
  builder.module().entry = Named(builder.module(), "square").callees[0];
  builder.Prune();
  const Module module = std::move(builder).Finish().value();
  ASSERT_EQ(module.computations.size(), 1);
  EXPECT_EQ(module.entry_computation().name, "fused");
}

TEST(Uses, AreEachUserOnce) {
  const Module module = CaseModule("elementwise");
  const Uses uses(module.computations[0]);  // s = add(a, b), and t = add(s, s).
  EXPECT_THAT(uses.Of(0), testing::ElementsAre(2));
  EXPECT_THAT(uses.Of(2), testing::ElementsAre(3));
  EXPECT_TRUE(uses.Of(3).empty());
}

TEST(Uses, OfAComputationAreEachCall) {
  const Module module = CaseModule("control");
  std::vector<std::string_view> callers;
  const std::vector<Place> places = CallersOf(module)[Named(module, "called").callees[0]];
  for (const Place place : places) callers.push_back(module.At(place).name);
  EXPECT_THAT(callers,
              testing::ElementsAre("either", "one_of", "one_of", "called", "like_a_convolution"));
}

}  // namespace
}  // namespace xlatool
