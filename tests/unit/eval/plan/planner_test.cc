#include "eval/plan/planner.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "tests/unit/hlo/modules.h"

namespace xlatool::eval {
namespace {

// The body's lines make `y` from the array `x` and the index `i`.
constexpr absl::string_view kLoop = R"(HloModule m
plus {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  r = f32[] add(a, b)
}
more {
  t = (s32[], f32[7,WIDTH]) parameter(0)
  i = s32[] get-tuple-element(t), index=0
  n = s32[] constant(7)
  r = pred[] compare(i, n), direction=LT
}
body {
  t = (s32[], f32[7,WIDTH]) parameter(0)
  i = s32[] get-tuple-element(t), index=0
  x = f32[7,WIDTH] get-tuple-element(t), index=1
  zero = s32[] constant(0)
  one = s32[] constant(1)
  row = f32[1,WIDTH] dynamic-slice(x, zero, zero), dynamic_slice_sizes={1,WIDTH}
  LINES
  next = s32[] add(i, one)
  r = (s32[], f32[7,WIDTH]) tuple(next, y)
}
ENTRY e {
  t = (s32[], f32[7,WIDTH]) parameter(0)
  w = (s32[], f32[7,WIDTH]) while(t), condition=more, body=body
})";

bool RunsInRegisters(const std::string& lines, int width) {
  const std::string text = absl::StrReplaceAll(kLoop, {{"LINES", lines}});
  const Module module = Parse(absl::StrReplaceAll(text, {{"WIDTH", std::to_string(width)}}));
  Planner planner(module, {});
  const Plan plan = planner.PlanEntry();
  return std::ranges::any_of(plan.steps, [](const Step& step) { return !!step.in_registers; });
}

TEST(Planner, ALoopThatUpdatesRowsRunsInRegistersUnlessTheyAreLong) {
  const std::string lines = R"(square = f32[1,WIDTH] multiply(row, row)
      y = f32[7,WIDTH] dynamic-update-slice(x, square, i, zero))";
  EXPECT_TRUE(RunsInRegisters(lines, 5));
  EXPECT_TRUE(RunsInRegisters(lines, 4096));
  EXPECT_FALSE(RunsInRegisters(lines, 4097));
}

TEST(Planner, SoDoesOneThatScattersARow) {
  EXPECT_TRUE(RunsInRegisters(R"(k = s32[1] reshape(i)
      flat = f32[WIDTH] reshape(row)
      y = f32[7,WIDTH] scatter(x, k, flat), update_window_dims={0}, inserted_window_dims={0},
          scatter_dims_to_operand_dims={0}, index_vector_dim=0, to_apply=plus)",
                              5));
}

TEST(Planner, OneThatSumsRunsStepByStep) {
  EXPECT_FALSE(RunsInRegisters(R"(start = f32[] constant(0)
      sums = f32[WIDTH] reduce(x, start), dimensions={0}, to_apply=plus
      y = f32[7,WIDTH] broadcast(sums), dimensions={1})",
                               5));
}

}  // namespace
}  // namespace xlatool::eval
