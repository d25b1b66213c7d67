#include <bit>
#include <cmath>

#include "core/simd.h"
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
  const bool was_wide = UseWideVectors();
  for (const bool is_wide : {false, was_wide}) {
    UseWideVectors() = is_wide;
    for (const Op op : {Op::kExponential, Op::kLog, Op::kLogPlusOne, Op::kTanh, Op::kLogistic}) {
      const Tensor tuned = Apply(op, {floats}),
                   plain = Converted(Apply(op, {doubles}), Types().f32);
      for (int64_t i = 0; i < floats.count(); ++i) {
        const float got = tuned.As<float>()[i], want = plain.As<float>()[i];
        // The logistic function is 1 / (1 + exp(-x)), which is 0 once that overflows.
        const float floor = op == Op::kLogistic ? 0x1p-126F : 0;
        const bool is_right = got == want || (std::isnan(got) && std::isnan(want)) ||
                              std::fabs(got - want) <= 1e-6 * std::fabs(want) + floor;
        ASSERT_TRUE(is_right) << OpcodeOf(op).name << " of " << floats.As<float>()[i] << ": "
                              << got;
      }
    }
  }
}

TEST(Lanes, HalvesRoundAsTheTableOfTypesSays) {
  const Tensor floats = AllKindsOfFloats();
  for (const char* name : {"bf16", "f16"}) {
    const FloatFormat& format = TypeNamed(name).format;
    const Tensor halves = Converted(floats, TypeNamed(name));
    for (int64_t i = 0; i < floats.count(); ++i) {
      const float value = floats.As<float>()[i];
      const uint16_t bits = halves.As<uint16_t>()[i];
      ASSERT_TRUE(std::isnan(value) ? std::isnan(FloatValue(format, bits))
                                    : bits == FloatBits(format, value))
          << name << " of " << value;
    }
  }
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
