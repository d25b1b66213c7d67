// The sums of errors, on values for which they can be worked out on paper.
#include "eval/precision/errors.h"

#include <cmath>

#include "tests/unit/eval/tensors.h"

namespace xlatool::eval {
namespace {

// Lengths around those of a vector and of a block.
constexpr int64_t kLengths[] = {1, 2, 3, 4, 5, 511, 514, 1539};

// Returns `length` doubles that are all `usual`, but for the last.
Tensor EndingIn(double last, double usual, int64_t length) {
  const Tensor values = Copied(Broadcast(Scalar(Types().f64, usual), {length}));
  values.As<double>()[length - 1] = last;
  return values;
}

template <class Test>
void ForEachLength(Test test) {
  for (const int64_t length : kLengths) {
    SCOPED_TRACE(testing::Message() << "length " << length);
    ForEachInstructionSet([&] { test(length); });
  }
}

TEST(Errors, EachElementCountsOnce) {
  ForEachLength([](int64_t length) {
    const ErrorStats gap = DiscrepancyOf(EndingIn(-7, 9, length), EndingIn(-4, 8, length));
    EXPECT_EQ(gap.different, length);
    EXPECT_EQ(gap.bad, 1);
    EXPECT_EQ(gap.squared_error, length - 1 + 9);
    EXPECT_EQ(gap.squared_size, (length - 1) * 64 + 16);
    EXPECT_EQ(gap.largest_error, 3);
    EXPECT_EQ(gap.largest_value, length == 1 ? 7 : 9);
  });
}

TEST(Errors, ALostElementIsLeftOutOfTheSums) {
  ForEachLength([](int64_t length) {
    const ErrorStats gap = DiscrepancyOf(EndingIn(NAN, 9, length), EndingIn(-4, 8, length));
    EXPECT_EQ(gap.lost, 1);
    EXPECT_EQ(gap.bad, 0);
    EXPECT_EQ(gap.squared_error, length - 1);
  });
}

// The factors are off by 1/32 and 1/16, and the last one by a half.
TEST(Errors, AProductInheritsTheErrorsOfItsSoundFactors) {
  ForEachLength([](int64_t length) {
    const OwnAndWide factors[] = {{EndingIn(33, 33, length), EndingIn(32, 32, length)},
                                  {EndingIn(24, 17, length), EndingIn(16, 16, length)}};
    OwnAndWide product{Apply(Op::kMultiply, {factors[0].own, factors[1].own})};
    const Errors errors = ErrorsOf(product, {Op::kMultiply}, Combination::kElementwise, factors);
    EXPECT_EQ(errors.local.different, 0);
    EXPECT_EQ(errors.positive, length);
    EXPECT_EQ(errors.squared_inherited_of_sound, (length - 1) * 48 * 48);
    EXPECT_EQ(errors.squared_error_of_sound, (length - 1) * 49 * 49);
    EXPECT_EQ(errors.total.bad, 1);
    EXPECT_EQ(errors.newly_bad, 0);
  });
}

TEST(Errors, AnOperandThatIsNotFiniteIsNotSound) {
  ForEachLength([](int64_t length) {
    const OwnAndWide operand[] = {{EndingIn(-INFINITY, 0, length), EndingIn(-1, 0, length)}};
    OwnAndWide power{EndingIn(0, 1, length)};
    const Errors errors = ErrorsOf(power, {Op::kExponential}, Combination::kElementwise, operand);
    EXPECT_EQ(errors.total.bad, 1);
    EXPECT_EQ(errors.newly_bad, 0);
    EXPECT_EQ(errors.squared_inherited_of_sound, 0);
    EXPECT_EQ(errors.squared_error_of_sound, 0);
  });
}

TEST(Errors, AnAdditionCanAbsorbATerm) {
  ForEachLength([](int64_t length) {
    const Tensor large = EndingIn(512, 512, length), small = EndingIn(0, 1, length);
    OwnAndWide sum{large};
    const Errors errors =
        ErrorsOf(sum, {Op::kAdd}, Combination::kAddition, {{{large, large}, {small, small}}});
    EXPECT_EQ(errors.absorbed, length - 1);
    EXPECT_EQ(errors.local.squared_error, length - 1);
    EXPECT_EQ(errors.squared_terms, (length - 1) * 513 * 513 + 512 * 512);
  });
}

}  // namespace
}  // namespace xlatool::eval
