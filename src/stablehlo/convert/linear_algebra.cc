// Products, convolutions, transforms and solvers.
#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo {
namespace {

void FillPrecisions(const Step& step, Proto& proto) {
  const Entries& given = step.List("precision_config");
  for (size_t i = 0; i < 2; ++i) {
    const int precision =
        i < given.size() ? ChoiceOf(given[i].value->text, kPrecisions, "precision_config") : 0;
    proto.mutable_precision_config()->add_operand_precision(
        static_cast<xla::PrecisionConfig::Precision>(precision));
  }
}

// HLO has a name for each of the algorithms that it supports.
void FillAlgorithm(const Step& step, Proto& proto) {
  if (!step.Find("accumulation_type")) return;
  const auto type_name = [&](std::string_view name) {
    const Type* type = step.Get(name).type;
    Require(type != nullptr, "its algorithm names types");
    return type->text.starts_with("f8") ? "ANY_F8" : Upper(type->text);
  };
  std::string name = Cat("ALG_DOT_", type_name("lhs_precision_type"), "_",
                         type_name("rhs_precision_type"), "_", type_name("accumulation_type"));
  if (const int64_t passes = step.Integer("num_primitive_operations", 1); passes != 1)
    Append(name, "_X", passes);
  if (step.Flag("allow_imprecise_accumulation")) name += "_FAST_ACCUM";
  xla::PrecisionConfig::Algorithm algorithm{};
  if (!xla::PrecisionConfig::Algorithm_Parse(name, &algorithm))
    Fail(Unsupported("HLO has no algorithm ", Printable(Lower(name))));
  proto.mutable_precision_config()->set_algorithm(algorithm);
}

void FillDotDims(const Fields& fields, xla::DotDimensionNumbers& dims) {
  Assign(dims.mutable_lhs_batch_dimensions(), fields.AnyIntegers("lhs_batching_dimensions"));
  Assign(dims.mutable_rhs_batch_dimensions(), fields.AnyIntegers("rhs_batching_dimensions"));
  Assign(dims.mutable_lhs_contracting_dimensions(),
         fields.AnyIntegers("lhs_contracting_dimensions"));
  Assign(dims.mutable_rhs_contracting_dimensions(),
         fields.AnyIntegers("rhs_contracting_dimensions"));
}

// As a composite, a ragged dot has its dimensions in a list without names.
Entries NamedRaggedDims(const Attribute& numbers) {
  constexpr std::string_view kNames[] = {"lhs_batching_dimensions",    "rhs_batching_dimensions",
                                         "lhs_contracting_dimensions", "rhs_contracting_dimensions",
                                         "lhs_ragged_dimensions",      "rhs_group_dimensions"};
  Entries entries = numbers.entries;
  if (numbers.kind != Attribute::Kind::kList) return entries;
  Require(entries.size() == std::size(kNames), "it needs six lists of dimensions");
  for (size_t i = 0; i < entries.size(); ++i) entries[i].name = kNames[i];
  return entries;
}

}  // namespace

void FillConvolution(const Step& step, const Index& padding, Proto& proto) {
  xla::ConvolutionDimensionNumbers& dims = *proto.mutable_convolution_dimension_numbers();
  dims.set_input_batch_dimension(step.Integer("input_batch_dimension"));
  dims.set_input_feature_dimension(step.Integer("input_feature_dimension"));
  dims.set_kernel_input_feature_dimension(step.Integer("kernel_input_feature_dimension"));
  dims.set_kernel_output_feature_dimension(step.Integer("kernel_output_feature_dimension"));
  dims.set_output_batch_dimension(step.Integer("output_batch_dimension"));
  dims.set_output_feature_dimension(step.Integer("output_feature_dimension"));
  Assign(dims.mutable_input_spatial_dimensions(), step.AnyIntegers("input_spatial_dimensions"));
  Assign(dims.mutable_kernel_spatial_dimensions(), step.AnyIntegers("kernel_spatial_dimensions"));
  Assign(dims.mutable_output_spatial_dimensions(), step.AnyIntegers("output_spatial_dimensions"));
  const Shape& kernel = step.operand_shape(1);
  Index sizes;
  for (const int64_t dim : dims.kernel_spatial_dimensions()) {
    Require(dim >= 0 && dim < kernel.rank(), "the kernel has no such dimension");
    sizes.push_back(kernel.dims[dim]);
  }
  const size_t rank = sizes.size();
  FillWindow(
      {sizes, step.Integers("window_strides", rank, 1),
       padding.empty() ? Index(2 * rank, 0) : padding, step.Integers("lhs_dilation", rank, 1),
       step.Integers("rhs_dilation", rank, 1), step.Integers("window_reversal", rank, 0)},
      proto);
  proto.set_feature_group_count(step.Integer("feature_group_count", 1));
  proto.set_batch_group_count(step.Integer("batch_group_count", 1));
  proto.mutable_sparsity_config();
  FillPrecisions(step, proto);
}

namespace convert {

void Convolution(Step& step) {
  Proto proto;
  FillConvolution(step, step.AnyIntegers("padding"), proto);
  step.Finish(proto);
}

void Dot(Step& step) {
  Proto proto;
  xla::DotDimensionNumbers& dims = *proto.mutable_dot_dimension_numbers();
  dims.add_lhs_contracting_dimensions(step.operand_shape(0).rank() - 1);
  dims.add_rhs_contracting_dimensions(0);
  FillPrecisions(step, proto);
  step.Finish(proto);
}

void DotGeneral(Step& step) {
  Proto proto;
  FillDotDims(step, *proto.mutable_dot_dimension_numbers());
  FillPrecisions(step, proto);
  FillAlgorithm(step, proto);
  step.Finish(proto);
}

void RaggedDot(Step& step) {
  const Entries entries = NamedRaggedDims(step.Get("ragged_dot_dimension_numbers"));
  const Fields numbers(entries);
  Proto proto;
  xla::RaggedDotDimensionNumbers& dims = *proto.mutable_ragged_dot_dimension_numbers();
  FillDotDims(numbers, *dims.mutable_dot_dimension_numbers());
  Assign(dims.mutable_lhs_ragged_dimensions(), numbers.AnyIntegers("lhs_ragged_dimensions"));
  Assign(dims.mutable_rhs_group_dimensions(), numbers.AnyIntegers("rhs_group_dimensions"));
  FillPrecisions(step, proto);
  step.Finish(proto);
}

void Fft(Step& step) {
  Proto proto;
  proto.set_fft_type(static_cast<xla::FftType>(step.Choice("fft_type", kFftTypes)));
  Assign(proto.mutable_fft_length(), step.Integers("fft_length"));
  step.Finish(proto);
}

void BatchNorm(Step& step) {
  Proto proto;
  proto.set_epsilon(static_cast<float>(step.Real("epsilon")));
  proto.set_feature_index(step.Integer("feature_index"));
  step.Finish(proto);
}

// HLO leaves the other triangle undefined, and StableHLO has zeros there.
void Cholesky(Step& step) {
  Scope& scope = step.scope();
  const bool is_lower = step.Flag("lower");
  Proto proto;
  proto.mutable_cholesky_options()->set_lower(is_lower);
  const Node factor = step.AddMain({Op::kCholesky, nullptr, step.operands(), &proto});
  const Shape& shape = scope.shape(factor);
  Require(shape.rank() >= 2, "it takes matrices");
  const Shape indices = WithElements(shape, TypeNamed("s32"));
  const Node rows = scope.Iota(indices, shape.rank() - 2);
  const Node columns = scope.Iota(indices, shape.rank() - 1);
  const Node is_kept = scope.Compare(rows, is_lower ? "GE" : "LE", columns);
  step.Give(
      scope.Add({Op::kSelect, scope[factor].shape, {is_kept, factor, scope.Filled(shape, 0)}}));
}

void TriangularSolve(Step& step) {
  Proto proto;
  xla::TriangularSolveOptions& options = *proto.mutable_triangular_solve_options();
  options.set_left_side(step.Flag("left_side"));
  options.set_lower(step.Flag("lower"));
  options.set_unit_diagonal(step.Flag("unit_diagonal"));
  options.set_transpose_a(
      static_cast<xla::TriangularSolveOptions::Transpose>(step.Choice("transpose_a", kTransposes)));
  step.Finish(proto);
}

}  // namespace convert
}  // namespace xlatool::stablehlo
