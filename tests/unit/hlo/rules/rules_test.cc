#include "hlo/rules/rules.h"

#include "tests/unit/hlo/modules.h"

namespace xlatool {
namespace {

// The shape of the root, or the error.
std::string Inferred(std::string_view root) {
  const absl::StatusOr<Module> module = TryParse(Cat(R"(HloModule m
ENTRY e {
  x = f32[2,3] parameter(0)
  half = bf16[2,3] parameter(1)
  bounded = f32[<=2,3] parameter(2)
  huge = f32[0,4611686018427387904] parameter(3)
  ROOT r = )",
                                                     root, "\n}"));
  return module.ok() ? Named(*module, "r").shape->text : MessageOf(module.status());
}

TEST(InferShape, TakesTheWiderTypeAndAnyDynamicSize) {
  EXPECT_EQ(Inferred("add(half, x)"), "f32[2,3]{1,0}");
  EXPECT_EQ(Inferred("add(x, bounded)"), "f32[<=2,3]{1,0}");
}

TEST(InferShape, ReadsABroadcastsDimensionsAsNewSizes) {
  EXPECT_EQ(Inferred("broadcast(x), dimensions={4,5}"), "f32[4,5,2,3]{3,2,1,0}");
}

TEST(InferShape, SaysWhyItCannot) {
  using testing::HasSubstr;
  EXPECT_THAT(Inferred("transpose(x), dimensions={0,7}"), HasSubstr("dimensions that exist"));
  EXPECT_THAT(Inferred("get-tuple-element(x), index=0"), HasSubstr("an element at index"));
  EXPECT_THAT(Inferred("concatenate(huge, huge), dimensions={1}"), HasSubstr("fit in 64 bits"));
}

}  // namespace
}  // namespace xlatool
