// The rules of products, convolutions, solvers, transforms and batch normalization.
#include <algorithm>

#include "hlo/rules/check.h"

namespace xlatool::rules {
namespace {

// A product may accumulate in any type, which its result states.
const ElementType& ProductType(Check& check, const Shape& lhs, const Shape& rhs) {
  return check.declared().is_array() ? *check.declared().type : Wider(*lhs.type, *rhs.type);
}

void RequirePairs(Check& check, const Index& left, const Index& right, std::string_view name,
                  std::string_view kind) {
  if (!check.RequireCount(right.size(), left.size(), Focus::Attribute(name),
                          Cat("the operands have as many ", kind, " dimensions")))
    return;
  for (size_t i = 0; i < left.size(); ++i) {
    check.RequireSize(SizeAt(check.operand(1), right[i]), SizeAt(check.operand(0), left[i]),
                      Focus::Operand(1), Cat("the ", kind, " dimensions have the same sizes"));
  }
}

// `dims` holds any result dimensions that precede the batch dimensions.
Expected DotProduct(Check& check, const Shape& rhs, Dims dims) {
  const Shape& lhs = check.Array(0);
  const DotDims dot = check.attributes().dot();
  const Index lhs_named = Concat(dot.lhs_batch, dot.lhs_contracting);
  const Index rhs_named = Concat(dot.rhs_batch, dot.rhs_contracting);
  for (const int64_t dim : dot.lhs_contracting) check.RequireDim(lhs, dim, "lhs_contracting_dims");
  for (const int64_t dim : dot.lhs_batch)
    dims.push_back(check.RequireDim(lhs, dim, "lhs_batch_dims"));
  check.RequireDims(lhs_named, lhs.rank(), "lhs_contracting_dims");
  check.RequireDims(dot.rhs_batch, rhs.rank(), "rhs_batch_dims");
  check.RequireDims(rhs_named, rhs.rank(), "rhs_contracting_dims");
  RequirePairs(check, dot.lhs_contracting, dot.rhs_contracting, "rhs_contracting_dims",
               "contracting");
  RequirePairs(check, dot.lhs_batch, dot.rhs_batch, "rhs_batch_dims", "batch");
  for (const Dim dim : DimsOf(lhs, lhs_named)) dims.push_back(dim);
  for (const Dim dim : DimsOf(rhs, Concat(rhs_named, dot.rhs_group))) dims.push_back(dim);
  return {ArrayOf(ProductType(check, lhs, rhs), dims),
          "the result has the batch dimensions, then the free ones of each operand"};
}

// Where the group sizes vary, they do so along the dimensions before the ragged one.
void RequireGroupSizes(Check& check, const DotDims& dot) {
  const Shape &lhs = check.operand(0), &sizes = check.operand(2);
  const int64_t ragged = dot.lhs_ragged[0];
  Index leading =
      Concat(dot.lhs_batch, Has(dot.lhs_contracting, ragged) ? dot.lhs_contracting : Index());
  for (int64_t dim = 0; dim < lhs.rank(); ++dim) {
    if (!Has(dot.lhs_batch, dim) && !Has(dot.lhs_contracting, dim)) leading.push_back(dim);
  }
  leading.erase(std::ranges::find(leading, ragged), leading.end());
  Index expected;
  for (const int64_t dim : leading) expected.push_back(SizeAt(lhs, dim));
  expected.push_back(SizeAt(sizes, sizes.rank() - 1));
  if (sizes.rank() != 1)
    check.RequireShape(sizes, ArrayShape(*sizes.type, expected), Focus::Operand(2),
                       "the group sizes are one list, or one for each row of the ragged dimension");
}

bool Divides(int64_t divisor, int64_t size) {
  return size == kUnbounded || (divisor > 0 && size % divisor == 0);
}

void RequireLabels(Check& check, const Index& letters, const Index& spatial, int64_t rank,
                   const Focus& focus) {
  check.RequireSize(rank, std::ssize(letters) + std::ssize(spatial), focus,
                    "dim_labels has a label for each dimension");
  check.RequireDims(Concat(letters, spatial), rank, "dim_labels");
}

void RequireGroups(Check& check, const ConvolutionDims& dims, const Shape& kernel) {
  const Focus by_feature = Focus::Attribute("feature_group_count"),
              by_batch = Focus::Attribute("batch_group_count");
  const int64_t inputs = SizeAt(check.operand(0), dims.input.feature),
                outputs = SizeAt(kernel, dims.kernel.output_feature);
  check.Require(dims.feature_groups == 1 || dims.batch_groups == 1, by_batch,
                "features and the batch are not both grouped");
  check.Require(Divides(dims.feature_groups, inputs) && Divides(dims.feature_groups, outputs),
                by_feature, "feature_group_count divides the input and output features");
  check.Require(Divides(dims.batch_groups, SizeAt(check.operand(0), dims.input.batch)) &&
                    Divides(dims.batch_groups, outputs),
                by_batch, "batch_group_count divides the batch and the output features");
  if (check.violation() || inputs == kUnbounded) return;
  check.RequireSize(check.Times(SizeAt(kernel, dims.kernel.input_feature), dims.kernel_sparsity),
                    inputs / dims.feature_groups, Focus::Operand(1),
                    "the kernel has the input features of one group");
}

void RequireKernel(Check& check, const ConvolutionDims& dims, const Shape& kernel) {
  const std::vector<WindowDim> window = check.attributes().window();
  RequireLabels(check, {dims.kernel.input_feature, dims.kernel.output_feature}, dims.kernel.spatial,
                kernel.rank(), Focus::Operand(1));
  check.RequireCount(dims.kernel.spatial.size(), dims.input.spatial.size(),
                     Focus::Attribute("dim_labels"),
                     "the input and the kernel have the same digits");
  for (size_t i = 0; i < std::min(window.size(), dims.kernel.spatial.size()); ++i) {
    check.RequireSize(window[i].size, SizeAt(kernel, dims.kernel.spatial[i]),
                      Focus::Attribute("window"), "the window has the kernel's spatial sizes");
  }
  RequireGroups(check, dims, kernel);
}

void RequireSquare(Check& check) {
  const Shape& matrix = check.Array(0);
  check.Require(matrix.type->is_inexact(), Focus::Operand(0), "it takes floats or complex numbers");
  check.Require(matrix.rank() >= 2 &&
                    SameSize(SizeAt(matrix, matrix.rank() - 2), SizeAt(matrix, matrix.rank() - 1)),
                Focus::Operand(0), "the last two dimensions make a square matrix");
}

// Requires the operands [1, end) to have one number for each feature, and returns that shape.
Shape RequireFeatures(Check& check, size_t end) {
  const Shape& operand = check.Array(0);
  const int64_t index = check.attributes().feature_index();
  const Shape features =
      ArrayOf(*operand.type, {check.RequireDim(operand, index, "feature_index")});
  check.Require(operand.type->is_float(), Focus::Operand(0), "it takes floats");
  for (size_t i = 1; i < end; ++i) {
    check.RequireShape(check.operand(i), features, Focus::Operand(i),
                       "this operand has a number for each feature");
  }
  return features;
}

}  // namespace

Expected Dot(Check& check) { return DotProduct(check, check.Array(1), {}); }

// The operands are the two factors, and then their scales.
Expected ScaledDot(Check& check) {
  // XLA's parser takes the third operand as the right factor, unlike its verifier.
  if (!check.has_declared()) return DotProduct(check, check.operand(2), {});
  for (const size_t factor : {0, 1}) {
    const Shape &values = check.Array(factor), &scales = check.Array(factor + 2);
    const bool scales_nothing = values.type->name == "bf16" && scales.type == values.type &&
                                std::ranges::count(scales.dims, 1) == scales.rank();
    check.Require(scales_nothing || std::ranges::equal(scales.dims, values.dims, Divides),
                  Focus::Operand(factor + 2), "a scale's sizes divide those of its factor");
  }
  return Dot(check);
}

Expected RaggedDot(Check& check) {
  const DotDims dot = check.attributes().dot();
  const Shape &rhs = check.Array(1), &sizes = check.Array(2);
  if (!check.RequireForInference(dot.lhs_ragged.size() == 1, Focus::Attribute("lhs_ragged_dims"),
                                 "one dimension is ragged"))
    return check.AsDeclared();
  check.RequireDims(dot.lhs_ragged, check.operand(0).rank(), "lhs_ragged_dims");
  RequireGroupSizes(check, dot);
  const bool is_contracted = Has(dot.lhs_contracting, dot.lhs_ragged[0]);
  const bool is_free = !is_contracted && !Has(dot.lhs_batch, dot.lhs_ragged[0]);
  const Focus focus = Focus::Attribute("rhs_group_dims");
  check.RequireCount(dot.rhs_group.size(), is_free ? 1 : 0, focus,
                     "the right operand has a dimension of groups if the ragged one is free");
  check.RequireDims(Concat(Concat(dot.rhs_batch, dot.rhs_contracting), dot.rhs_group), rhs.rank(),
                    "rhs_group_dims");
  for (const int64_t dim : dot.rhs_group)
    check.RequireSize(SizeAt(sizes, sizes.rank() - 1), SizeAt(rhs, dim), Focus::Operand(2),
                      "there is a size for each group");
  // Where the ragged dimension is contracted, each group has a result of its own.
  Dims groups;
  if (is_contracted) groups.push_back(check.RequireDim(sizes, sizes.rank() - 1, "lhs_ragged_dims"));
  return DotProduct(check, rhs, groups);
}

Expected Convolution(Check& check) {
  const ConvolutionDims dims = check.attributes().convolution();
  // The shapes of a GPU's gradient convolutions are not checked.
  if (check.has_declared() && dims.kind > ConvolutionDims::Kind::kForward)
    return check.AsDeclared();
  const Shape& input = check.Array(0);
  // A sparse kernel comes with its indices.
  const Shape& kernel =
      check.operand(1).children.size() == 2 ? check.operand(1).children[0] : check.Array(1);
  RequireLabels(check, {dims.input.batch, dims.input.feature}, dims.input.spatial, input.rank(),
                Focus::Operand(0));
  RequireKernel(check, dims, kernel);

  Dim batch = check.RequireDim(input, dims.input.batch, "dim_labels");
  if (batch.size != kUnbounded &&
      check.RequireForInference(dims.batch_groups > 0, {}, "groups count from 1"))
    batch.size /= dims.batch_groups;
  Dims spatial;
  for (const int64_t dim : dims.input.spatial)
    spatial.push_back(check.RequireDim(input, dim, "dim_labels"));
  Dims sizes = {batch, check.RequireDim(kernel, dims.kernel.output_feature, "dim_labels")};
  for (const Dim dim : check.Windowed(spatial)) sizes.push_back(dim);

  const Index places = Concat({dims.output.batch, dims.output.feature}, dims.output.spatial);
  const bool are_placed =
      places.size() == sizes.size() && check.RequireDims(places, std::ssize(sizes), "dim_labels");
  if (!check.RequireForInference(are_placed, Focus::Attribute("dim_labels"),
                                 "the result has the input's labels"))
    return check.AsDeclared();
  Dims result(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) result[places[i]] = sizes[i];
  return {ArrayOf(ProductType(check, input, kernel), result),
          "the result has the batch, the kernel's output features and each place of the window"};
}

Expected Cholesky(Check& check) {
  RequireSquare(check);
  return Operand(check);
}

Expected TriangularSolve(Check& check) {
  RequireSquare(check);
  const Shape &matrix = check.operand(0), &right_side = check.Array(1);
  const SolveOptions options = check.attributes().solve();
  check.Require(options.transpose != SolveOptions::Transpose::kUnset,
                Focus::Attribute("transpose_a"), "transpose_a is given");
  if (matrix.rank() >= 2) {
    Shape expected = matrix;
    const int free_dim = matrix.rank() - (options.left_side ? 1 : 2);
    expected.dims[free_dim] = SizeAt(right_side, free_dim);
    check.RequireExactShape(right_side, expected, Focus::Operand(1),
                            "the second operand has the matrix's type, batch and size");
  }
  return {right_side, "the result has the second operand's shape"};
}

Expected Fft(Check& check) {
  using Type = FftOptions::Type;
  constexpr size_t kMaxFftRank = 3;
  const Shape& operand = check.Array(0);
  const auto [type, lengths] = check.attributes().fft();
  const Focus focus = Focus::Attribute("fft_length");
  constexpr std::string_view kLengths = "one to three of the last dimensions are transformed";
  if (!check.RequireForInference(operand.rank() > 0 && !lengths.empty(), focus, kLengths))
    return check.AsDeclared();
  check.Require(lengths.size() <= std::min(kMaxFftRank, operand.dims.size()), focus, kLengths);
  if (type == Type::kFromReal) {
    check.Require(operand.type->name == "f32" || operand.type->name == "f64", Focus::Operand(0),
                  "RFFT takes f32 or f64");
  } else {
    check.Require(operand.type->is_complex(), Focus::Operand(0), "it takes complex numbers");
  }
  if (type == Type::kForward || type == Type::kInverse) return Operand(check);

  // A real signal's spectrum is symmetric, so half of it is kept.
  const int64_t length = lengths.back(), kept = length > 0 ? length / 2 + 1 : length;
  Index sizes = lengths;
  if (type == Type::kToReal) sizes.back() = operand.dims.back() == 0 ? kept : length / 2 + 1;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    check.RequireSize(SizeAt(operand, operand.rank() - std::ssize(sizes) + i), sizes[i], focus,
                      "the operand's last sizes follow from fft_length");
  }
  const bool is_double = operand.type->name == "f64" || operand.type->name == "c128";
  const std::string_view complex = is_double ? "c128" : "c64", real = is_double ? "f64" : "f32";
  Shape shape = WithType(operand, TypeNamed(type == Type::kFromReal ? complex : real));
  shape.dims.back() = type == Type::kFromReal ? kept : length;
  return {shape, "n real numbers have a spectrum of n / 2 + 1 complex ones"};
}

Expected BatchNormInference(Check& check) {
  if (check.has_declared()) RequireFeatures(check, check.operand_count());
  return Operand(check);
}

Expected BatchNormTraining(Check& check) {
  const Shape features = RequireFeatures(check, check.operand_count());
  return {TupleShape({check.operand(0), features, features}),
          "the results are the normalized operand, the means and the variances"};
}

Expected BatchNormGrad(Check& check) {
  const size_t gradient = check.operand_count() - 1;
  const Shape features = RequireFeatures(check, gradient);
  check.RequireShape(check.operand(gradient), check.operand(0), Focus::Operand(gradient),
                     "the gradient has the operand's shape");
  return {TupleShape({check.operand(0), features, features}),
          "the results are the gradients of the operand, the scales and the offsets"};
}

}  // namespace xlatool::rules
