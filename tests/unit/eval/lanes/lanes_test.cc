#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "eval/lanes/narrow.h"
#include "tests/unit/eval/tensors.h"

namespace xlatool::eval {
namespace {

// Of every sign and exponent, with NaNs, infinities, subnormals and the ties of narrow types.
Tensor AllKindsOfFloats() {
  constexpr int64_t kCount = 1 << 17;
  const Tensor floats = Uninitialized(Types().f32, {kCount});
  for (uint32_t i = 0; i < kCount; ++i)
    floats.As<uint32_t>()[i] = i << 15 | (i % 3 == 0 ? 0 : 0x1000 + i % 2);
  floats.As<float>()[1] = INFINITY;
  floats.As<float>()[2] = -INFINITY;
  return floats;
}

TEST(Lanes, VectorMathIsLibmsWithinAFewUnitsAndAtAllSpecialValues) {
  const Tensor floats = AllKindsOfFloats(), doubles = Converted(floats, Types().f64);
  ForEachInstructionSet([&] {
    for (const Op op :
         {Op::kExponential, Op::kLog, Op::kLogPlusOne, Op::kTanh, Op::kLogistic, Op::kErf}) {
      const Tensor tuned = Apply(op, {floats}),
                   plain = Converted(Apply(op, {doubles}), Types().f32);
      for (int64_t i = 0; i < floats.count(); ++i) {
        const float got = tuned.As<float>()[i], want = plain.As<float>()[i];
        // The logistic function is 1 / (1 + exp(-x)), which is 0 once that overflows.
        const float floor = op == Op::kLogistic ? 0x1p-126F : op == Op::kErf ? 0x1p-149F : 0;
        const bool is_right = got == want || (std::isnan(got) && std::isnan(want)) ||
                              std::fabs(got - want) <= 1e-6 * std::fabs(want) + floor;
        ASSERT_TRUE(is_right) << OpcodeOf(op).name << " of " << floats.As<float>()[i] << ": "
                              << got;
      }
    }
  });
}

TEST(Lanes, VectorMathOfDoublesIsLibmsWithinAFewUnits) {
  const Tensor doubles = Converted(AllKindsOfFloats(), Types().f64);
  using Function = double (*)(double);
  const std::pair<Op, Function> functions[] = {
      {Op::kExponential, std::exp}, {Op::kLog, std::log}, {Op::kTanh, std::tanh}};
  ForEachInstructionSet([&] {
    for (const auto& [op, function] : functions) {
      const Tensor tuned = Apply(op, {doubles});
      for (int64_t i = 0; i < doubles.count(); ++i) {
        const double got = tuned.As<double>()[i], want = function(doubles.As<double>()[i]);
        ASSERT_TRUE(got == want || (std::isnan(got) && std::isnan(want)) ||
                    std::fabs(got - want) <= 2e-15 * std::fabs(want))
            << OpcodeOf(op).name << " of " << doubles.As<double>()[i] << ": " << got;
      }
    }
  });
}

TEST(Lanes, NarrowFloatsRoundAsTheTableOfTypesSays) {
  const Tensor floats = AllKindsOfFloats();
  ForEachInstructionSet([&] {
    for (const char* name : {"bf16", "f16", "f8e4m3fn", "f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz",
                             "f8e4m3b11fnuz", "f8e3m4", "f8e4m3", "f8e8m0fnu", "f4e2m1fn"}) {
      const ElementType& type = TypeNamed(name);
      const Tensor narrow = Converted(floats, type);
      for (int64_t i = 0; i < floats.count(); ++i) {
        const auto want = FloatBits(type.format, floats.As<float>()[i]);
        const uint16_t bits = type.bits > 8 ? narrow.As<uint16_t>()[i] : narrow.As<uint8_t>()[i];
        ASSERT_TRUE(bits == want || (std::isnan(FloatValue(type.format, want)) &&
                                     std::isnan(FloatValue(type.format, bits))))
            << name << " of " << floats.As<float>()[i];
      }
    }
  });
}

// The two NaNs of an operation may give either of them, so only their being NaN is compared.
TEST(Lanes, ArithmeticInBf16IsThatInF32Rounded) {
  const ElementType &bf16 = TypeNamed("bf16"), &f32 = Types().f32;
  const Tensor all = Uninitialized(bf16, {1 << 16});
  std::iota(all.As<uint16_t>(), all.As<uint16_t>() + all.count(), 0);
  ForEachInstructionSet([&] {
    for (const Op op : {Op::kAdd, Op::kSubtract, Op::kMultiply}) {
      for (const Tensor& other :
           {Random("bf16", all.dims), Reversed(all, {0}), all, Scalar(bf16, 0), Scalar(bf16, 1.5),
            Scalar(bf16, INFINITY), Scalar(bf16, NAN)}) {
        const Tensor got = Apply(op, {all, other});
        const Tensor want =
            Converted(Apply(op, {Converted(all, f32), Converted(other, f32)}), bf16);
        for (int64_t i = 0; i < all.count(); ++i) {
          const uint16_t bits = got.As<uint16_t>()[i], wanted = want.As<uint16_t>()[i];
          ASSERT_TRUE(bits == wanted || (std::isnan(FloatValue(bf16.format, bits)) &&
                                         std::isnan(FloatValue(bf16.format, wanted))))
              << OpcodeOf(op).name << " of the bits " << i;
        }
      }
    }
  });
}

TEST(Lanes, RoundingWhilePackingGivesTheBitsOfAConversion) {
  const Tensor floats = AllKindsOfFloats();
  ForEachInstructionSet([&] {
    for (const char* name : {"bf16", "f16", "f8e4m3fn"}) {
      const Tensor want = Converted(floats, TypeNamed(name));
      const Tensor lanes = Copied(floats), got = Uninitialized(*want.type, want.dims);
      RoundAndPack(*got.type, lanes.As<float>(), got.count(), got.data.get());
      EXPECT_TRUE(std::equal(got.data.get(), got.data.get() + got.bytes(), want.data.get()))
          << name;
    }
  });
}

TEST(Lanes, FloatsSaturateOnTheirWayToIntegers) {
  const Tensor floats = AllKindsOfFloats();
  ForEachInstructionSet([&] {
    for (const char* name : {"s4", "s8", "s16", "s32"}) {
      const double limit = std::ldexp(1, TypeNamed(name).bits - 1);
      std::vector<double> expected = ElementsOf(floats);
      for (double& x : expected)
        x = std::isnan(x) ? 0 : std::clamp(std::trunc(x), -limit, limit - 1);
      for (const Tensor& given : {floats, Converted(floats, Types().f64)})
        EXPECT_TRUE(ElementsOf(Converted(given, TypeNamed(name))) == expected) << name;
    }
  });
}

TEST(Lanes, AChainGivesWhatItsOperationsGiveOneByOne) {
  const ElementType& type = TypeNamed("bf16");
  const Tensor x = Random("bf16", {300, 250}), y = Broadcast(Random("bf16", {300}, 2), x.dims, {0});
  LaneProgram chain;
  const LaneProgram::Value a = chain.AddInput(type), b = chain.AddInput(type);
  const LaneProgram::Value product = chain.Add({Op::kMultiply}, {a, b}, type);
  const LaneProgram::Value power = chain.Add({Op::kExponential}, {product}, type);
  chain.SetOutputs({chain.Add({Op::kSubtract}, {power, a}, type), a});
  Tensors inputs = {Copied(x), y}, outputs(2);
  const char* const spare = inputs[0].data.get();
  Map(chain, inputs, outputs);
  EXPECT_EQ(outputs[0].data.get(), spare);
  ExpectNear(outputs[0],
             Apply(Op::kSubtract, {Apply(Op::kExponential, {Apply(Op::kMultiply, {x, y})}), x}), 0);
  ExpectNear(outputs[1], x, 0);
}

}  // namespace
}  // namespace xlatool::eval
