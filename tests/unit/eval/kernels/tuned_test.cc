// The tuned paths of kernels against their definitions.
#include "eval/kernels/convolution.h"
#include "eval/kernels/matrices.h"
#include "eval/kernels/reduce.h"
#include "eval/kernels/sort.h"
#include "eval/kernels/staged_products.h"
#include "eval/kernels/windows.h"
#include "tests/unit/eval/tensors.h"
#include "tests/unit/hlo/modules.h"

namespace xlatool::eval {
namespace {

// The result of the module's root, whose computation is `function`.
Tensor ResultOf(Kernel (*make)(const Setup&), const std::string& text, LaneProgram function,
                Tensors operands) {
  const Module module = Parse(text);
  const auto give = [&](size_t) { return std::make_shared<LaneProgram>(function); };
  Tensors results(operands.size());
  Device device;
  Call call{operands, results, device};
  make({SiteOf(module, {module.entry, module.entry_computation().root}), {}, give})(call);
  return results[0];
}

TEST(Tuned, ProductsAreThePlainOnesInEachOrderOfMemory) {
  const auto factor = [](const char* type, int64_t rows, int64_t columns, bool is_transposed) {
    return is_transposed ? Transposed(Random(type, {2, columns, rows}), {0, 2, 1})
                         : Random(type, {2, rows, columns}, 2);
  };
  for (const Index& sizes : {Index{1, 5, 1}, {7, 300, 3}, {261, 9, 1}, {5, 4, 800}}) {
    for (int variant = 0; variant < 8; ++variant) {
      const char* const type = variant & 4 ? "f32" : "f64";
      const Tensor left = factor(type, sizes[0], sizes[1], variant & 1),
                   right = factor(type, sizes[1], sizes[2], variant & 2);
      const Tensor tuned = Uninitialized(*left.type, {2, sizes[0], sizes[2]}),
                   plain = Copied(tuned);
      MultiplyPlainly(left, right, plain);
      ForEachInstructionSet([&] {
        MultiplyInto(left, right, tuned);
        ExpectNear(tuned, plain, 1e-4);
      });
    }
  }
}

TEST(Tuned, ReductionsAreThoseInOrder) {
  const Tensor array = Random("s32", {5, 1100, 20}), initial = Scalar(Types().s32, 3);
  for (const Tensor& view : {array, Transposed(array, {2, 0, 1}), Narrowed(array, 1, 3, 500, 2)}) {
    for (const Index& dims : {Index{0}, {1}, {2}, {2, 0}, {1, 2}, {0, 1, 2}}) {
      for (const Op op : {Op::kAdd, Op::kXor}) {
        ExpectNear(ReduceFreely(op, view, initial, dims),
                   ReduceInOrder(BinaryProgram(op, Types().s32), {view}, {initial}, dims)[0], 0);
      }
    }
  }
}

// Sums of small whole numbers are exact in any order, so their products must equal the plain ones.
Tensor WholeNumbers(const char* type, int64_t rows, int64_t columns, bool is_transposed) {
  const Index dims = is_transposed ? Index{columns, rows} : Index{rows, columns};
  const Tensor scaled =
      Apply(Op::kMultiply, {Random(type, dims, rows), Scalar(TypeNamed(type), 20)});
  const Tensor whole = Apply(Op::kFloor, {scaled});
  return is_transposed ? Transposed(whole, {1, 0}) : whole;
}

void ExpectPlainStagedProduct(const Tensor& left, const Tensor& right, const ElementType& type) {
  const ElementType& f32 = Types().f32;
  const Tensor plain = Uninitialized(f32, {left.dims[0], right.dims[1]});
  ASSERT_TRUE(IsStaged(f32, plain.dims[0], plain.dims[1], left.dims[1]));
  MultiplyPlainly(Converted(left, f32), Converted(right, f32), plain);
  ForEachInstructionSet([&] {
    // Every element must be written, also where nothing is multiplied.
    const Tensor tuned = Copied(Broadcast(Scalar(type, 0.5), plain.dims));
    MultiplyInto(left, right, tuned);
    ExpectNear(tuned, Converted(plain, type), 0);
  });
}

TEST(Tuned, StagedProductsAreThePlainOnesRounded) {
  for (const Index& sizes : {Index{133, 257, 35}, {140, 771, 150}, {45, 32, 801}}) {
    for (int variant = 0; variant < 16; ++variant) {
      const char* const type = variant & 8 ? "f32" : "bf16";
      ExpectPlainStagedProduct(WholeNumbers(type, sizes[0], sizes[1], variant & 1),
                               WholeNumbers(type, sizes[1], sizes[2], variant & 2),
                               TypeNamed(variant & 4 ? "bf16" : "f32"));
    }
  }
}

TEST(Tuned, AProductLargerThanTheCacheIsThePlainOne) {
  ExpectPlainStagedProduct(WholeNumbers("f32", 341, 400, true),
                           WholeNumbers("f32", 400, 781, false), Types().f32);
}

// `prepare` changes two factors in each order of memory. Their product is also taken transposed.
void ExpectPlainBothWaysRound(absl::FunctionRef<void(const Tensor&, const Tensor&)> prepare) {
  for (int variant = 0; variant < 4; ++variant) {
    const Tensor left = WholeNumbers("f32", 203, 301, variant & 1),
                 right = WholeNumbers("f32", 301, 37, variant & 2);
    prepare(left, right);
    ExpectPlainStagedProduct(left, right, Types().f32);
    ExpectPlainStagedProduct(Transposed(right, {1, 0}), Transposed(left, {1, 0}), Types().f32);
  }
}

void Fill(const Tensor& part, double value) {
  CopyInto(Broadcast(Scalar(*part.type, value), part.dims), part);
}

TEST(Tuned, ProductsOfTrianglesAreThePlainOnes) {
  for (const bool is_lower : {false, true}) {
    ExpectPlainBothWaysRound([&](const Tensor& left, const Tensor&) {
      for (int64_t row = 0; row < left.dims[0]; ++row) {
        const Tensor line = At(left, 0, row);
        Fill(is_lower ? Narrowed(line, 0, row, line.count() - row) : Narrowed(line, 0, 0, row), 0);
      }
    });
  }
}

TEST(Tuned, ALoneNumberAmongZerosIsMultiplied) {
  for (const int64_t row : {0, 47, 48, 191, 192, 202}) {
    ExpectPlainBothWaysRound([&](const Tensor& left, const Tensor&) {
      Fill(left, -0.0);
      Fill(At(At(left, 0, row), 0, 300), -3);
    });
  }
}

TEST(Tuned, ZerosTimesNanOrInfinityAreNan) {
  for (const double unusual : {NAN, -NAN, INFINITY, -INFINITY}) {
    ExpectPlainBothWaysRound([&](const Tensor& left, const Tensor& right) {
      Fill(left, 0);
      Fill(At(At(right, 0, 300), 0, 36), unusual);
    });
  }
}

TEST(Tuned, ALongSumStaysAccurate) {
  const Tensor tenths = Broadcast(Scalar(Types().f32, 0.1), {1 << 20, 2});
  const Tensor zero = Scalar(Types().f32, 0);
  EXPECT_NEAR(ElementAt(ReduceFreely(Op::kAdd, tenths, zero, {0}), {0}), 104857.6, 0.1);
  EXPECT_NEAR(ElementAt(ReduceFreely(Op::kAdd, tenths, zero, {0, 1}), {}), 209715.2, 0.2);
}

TEST(Tuned, ACumulativeSumIsItsWindows) {
  const Tensors operands = {Random("s32", {3, 37}), Scalar(Types().s32, 5)};
  const LaneProgram add = BinaryProgram(Op::kAdd, Types().s32);
  for (const int64_t low : {0, 36}) {
    const std::string text =
        Cat("HloModule m\nf { x = s32[] parameter(0) }\nENTRY e { a = s32[3,37] parameter(0)\n",
            "r = s32[3,37] reduce-window(a, a), to_apply=f, window={size=1x37 pad=0_0x", low, "_",
            36 - low, "} }");
    ExpectNear(ResultOf(MakeReduceWindow, text, add, operands),
               ReduceWindow(add, {operands[0]}, {operands[1]},
                            {{1, 1, 0, 0, 1, 1}, {37, 1, low, 36 - low, 1, 1}})[0],
               0);
  }
}

TEST(Tuned, ManyMergesSortEachRow) {
  LaneProgram less;
  less.SetOutputs(
      {less.Add({Op::kCompare, Direction::kLt},
                {less.AddInput(Types().f32), less.AddInput(Types().f32)}, Types().pred)});
  const Tensor rows = Random("f32", {9, 333});
  std::vector<double> expected = ElementsOf(rows);
  for (auto row = expected.begin(); row != expected.end(); row += 333) std::sort(row, row + 333);
  const std::string text =
      "HloModule m\nf { x = f32[] parameter(0) }\nENTRY e { a = f32[9,333] parameter(0)\n"
      "r = f32[9,333] sort(a), dimensions={1}, to_apply=f }";
  EXPECT_EQ(ElementsOf(ResultOf(MakeSort, text, less, {rows})), expected);
}

// With the dimensions in the order of FeaturesLast.
double ConvolvedAt(const Tensor& input, const Tensor& kernel, const Window& window,
                   const Index& place) {
  double sum = 0;
  const Index terms(kernel.dims.begin(), kernel.dims.end() - 1);
  for (int64_t term = 0; term < Product(terms); ++term) {
    const Index tap = Unravel(term, terms);
    Index element = {place[0]};
    for (size_t dim = 0; const WindowDim& along : window) {
      const int64_t dilated =
          place[dim + 1] * along.stride + tap[dim] * along.window_dilation - along.padding_low;
      if (dilated >= 0 && dilated % along.base_dilation == 0 &&
          dilated / along.base_dilation < input.dims[++dim])
        element.push_back(dilated / along.base_dilation);
    }
    if (element.size() == tap.size())
      sum += ElementAt(input, Chained({element, {tap.back()}})) *
             ElementAt(kernel, Chained({tap, {place.back()}}));
  }
  return sum;
}

TEST(Tuned, AConvolutionIsItsSums) {
  const Tensor input = Random("f32", {2, 9, 8, 3}), kernel = Random("f32", {3, 2, 3, 4}, 2);
  const ConvolutionDims dims{{0, 3, {1, 2}}, {0, 3, {1, 2}}, {2, 3, {0, 1}}};
  for (const Window& window : {Window{{3, 1, 1, 1, 1, 1}, {2, 2, 3, 4, 1, 1}},
                               Window{{3, 2, -1, 2, 2, 1}, {2, 1, 1, -2, 3, 2}},
                               Window{{3, 4, 2, 2, 6, 4}, {2, 3, -4, 9, 3, 1}},
                               Window{{3, 1, 5, 5, 4, 1}, {2, 2, 20, 0, 5, 7}}}) {
    const Tensor result = Convolve(input, kernel, dims, window, Types().f32);
    for (int64_t i = 0; i < result.count(); ++i) {
      const Index place = Unravel(i, result.dims);
      ASSERT_NEAR(ElementAt(result, place), ConvolvedAt(input, kernel, window, place), 1e-5);
    }
  }
}

TEST(Tuned, ADepthwiseConvolutionIsOneForEachFeature) {
  const Tensor input = Random("f32", {2, 9, 8, 3}), kernel = Random("f32", {3, 2, 1, 3}, 2);
  const Window window = {{3, 2, -1, 2, 2, 1, true}, {2, 1, 1, 2, 1, 2}};
  const ConvolutionDims plain{{0, 3, {1, 2}}, {0, 3, {1, 2}}, {2, 3, {0, 1}}};
  ConvolutionDims grouped = plain;
  grouped.feature_groups = 3;
  const Tensor result = Convolve(input, kernel, grouped, window, Types().f32);
  for (int64_t feature = 0; feature < 3; ++feature) {
    const auto own = [&](const Tensor& array) { return Narrowed(array, 3, feature, 1); };
    ExpectNear(own(result), Convolve(own(input), own(kernel), plain, window, Types().f32), 1e-5);
  }
}

}  // namespace
}  // namespace xlatool::eval
