// Ops that make elements or move them.
#include <algorithm>
#include <numeric>

#include "shape/proto.h"
#include "shape/size.h"
#include "stablehlo/convert/conversions.h"
#include "stablehlo/convert/folding.h"
#include "stablehlo/tree/elements.h"

namespace xlatool::stablehlo {
namespace {

void FinishWithDimensions(Step& step, const Index& dims) {
  Proto proto;
  Assign(proto.mutable_dimensions(), dims);
  step.Finish(proto);
}

}  // namespace

void GiveAnnotated(Step& step, Node node) {
  if (!HasAnnotations(step)) return step.Give(node);
  step.Finish({Op::kReshape, step.scope()[node].shape, {node}});
}

// One value for all elements stays a scalar, however large the tensor is.
Node AddConstant(Scope& scope, const Attribute& dense) {
  Require(dense.kind == Attribute::Kind::kDense, "its value has to be a dense tensor");
  const SharedShape* shared = scope.converter().ShapeOf(*dense.type);
  const Shape& shape = shared->shape;
  const int64_t count = Product(shape.dims);
  const bool is_elided = count > 0 && dense.data.empty();
  const bool is_splat = count > 1 && std::cmp_equal(dense.data.size(), shape.type->bytes());
  const SharedShape* stored = is_splat ? scope.Share(ArrayShape(*shape.type, {})) : shared;
  const Bytes literal = is_elided ? Bytes() : scope.converter().LiteralOf(dense, stored->shape);
  const Node constant = scope.Constant(stored, literal);
  const Node node = is_splat ? scope.Broadcast(constant, shape) : constant;
  std::optional<Index> elements = IsFollowed(shape) ? IntegersOf(dense) : std::nullopt;
  const auto is_negative = [](int64_t element) { return element < 0; };
  // The upper half of u64 would look negative.
  if (elements &&
      (shape.type->category == Category::kSigned || std::ranges::none_of(*elements, is_negative)))
    scope.SetElements(node, elements);
  return node;
}

// HLO's broadcast neither stretches a size of 1 nor permutes.
void FinishBroadcast(Step& step, const Shape& result) {
  Scope& scope = step.scope();
  Node operand = step.operand(0);
  const Index given = step.Integers("broadcast_dimensions"), &sizes = scope.shape(operand).dims;
  Require(given.size() == sizes.size(), "it needs a dimension for each of the operand's");
  const bool is_in_order = std::ranges::is_sorted(given);
  Index dims, kept_sizes;
  for (size_t i = 0; i < given.size(); ++i) {
    Require(given[i] >= 0 && given[i] < result.rank(), "the result has no such dimension");
    if (sizes[i] == 1 && (result.dims[given[i]] != 1 || !is_in_order)) continue;
    dims.push_back(given[i]);
    kept_sizes.push_back(sizes[i]);
  }
  if (dims.size() < given.size()) operand = scope.Reshape(operand, kept_sizes);
  if (!std::ranges::is_sorted(dims)) {
    Index order(dims.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int64_t i) { return dims[i]; });
    operand = scope.Transpose(operand, order);
    std::ranges::sort(dims);
  }
  Proto proto;
  Assign(proto.mutable_dimensions(), dims);
  const bool is_declared = &result == &step.result_shape()->shape;
  step.Finish({Op::kBroadcast, is_declared ? nullptr : scope.Share(result), {operand}, &proto});
}

void FinishGather(Step& step, const Index& slice_sizes) {
  Proto proto;
  xla::GatherDimensionNumbers& dims = *proto.mutable_gather_dimension_numbers();
  Assign(dims.mutable_offset_dims(), step.AnyIntegers("offset_dims"));
  Assign(dims.mutable_collapsed_slice_dims(), step.AnyIntegers("collapsed_slice_dims"));
  Assign(dims.mutable_start_index_map(), step.AnyIntegers("start_index_map"));
  Assign(dims.mutable_operand_batching_dims(), step.AnyIntegers("operand_batching_dims"));
  Assign(dims.mutable_start_indices_batching_dims(),
         step.AnyIntegers("start_indices_batching_dims"));
  dims.set_index_vector_dim(step.Integer("index_vector_dim", 0));
  Assign(proto.mutable_gather_slice_sizes(), slice_sizes);
  proto.set_indices_are_sorted(step.Flag("indices_are_sorted"));
  step.Finish({Op::kGather, nullptr, step.operands(0, 2), &proto});
}

void FinishPad(Step& step, const Index& low, const Index& high, const Index& interior) {
  Require(high.size() == low.size() && interior.size() == low.size(),
          "its three paddings differ in length");
  Proto proto;
  xla::PaddingConfig& padding = *proto.mutable_padding_config();
  for (size_t i = 0; i < low.size(); ++i) {
    xla::PaddingConfig::PaddingConfigDimension& dim = *padding.add_dimensions();
    dim.set_edge_padding_low(low[i]);
    dim.set_edge_padding_high(high[i]);
    dim.set_interior_padding(interior[i]);
  }
  // HLO text cannot write the padding of a scalar.
  if (low.empty()) return GiveAnnotated(step, step.operand(0));
  step.Finish({Op::kPad, nullptr, step.operands(0, 2), &proto});
}

void FinishSlice(Step& step, const Index& starts, const Index& limits, const Index& strides) {
  Require(limits.size() == starts.size() && strides.size() == starts.size(),
          "its starts, limits and strides differ in length");
  std::vector<SliceDim> ranges;
  for (size_t i = 0; i < starts.size(); ++i) ranges.push_back({starts[i], limits[i], strides[i]});
  GiveAnnotated(step, step.scope().Slice(step.operand(0), ranges));
}

namespace convert {

void Constant(Step& step) {
  step.result_shape();  // It names a type that HLO lacks, such as a quantized one.
  GiveAnnotated(step, AddConstant(step.scope(), step.Get("value")));
}

void Iota(Step& step) { FinishWithDimensions(step, {step.Integer("iota_dimension")}); }
void Transpose(Step& step) { FinishWithDimensions(step, step.Integers("permutation")); }
void WithDimension(Step& step) { FinishWithDimensions(step, {step.Integer("dimension")}); }
void WithDimensions(Step& step) { FinishWithDimensions(step, step.Integers("dimensions")); }

// The new dimensions come first.
void Broadcast(Step& step) {
  const Index added = step.Integers("broadcast_sizes");
  const Shape& operand = step.operand_shape(0);
  Shape result = WithElements(operand, *operand.type);
  result.dims.insert(result.dims.begin(), added.begin(), added.end());
  result.dynamic.insert(result.dynamic.begin(), added.size(), false);
  result.layout = RowMajorLayout(result.rank());
  Index dims(operand.rank());
  std::iota(dims.begin(), dims.end(), added.size());
  GiveAnnotated(step, step.scope().Broadcast(step.operand(0), result, dims));
}

void BroadcastInDim(Step& step) { FinishBroadcast(step, step.result_shape()->shape); }

void Slice(Step& step) {
  FinishSlice(step, step.Integers("start_indices"), step.Integers("limit_indices"),
              step.Integers("strides"));
}

void DynamicSlice(Step& step) {
  Proto proto;
  Assign(proto.mutable_dynamic_slice_sizes(), step.Integers("slice_sizes"));
  step.Finish(proto);
}

void Pad(Step& step) {
  FinishPad(step, step.Integers("edge_padding_low"), step.Integers("edge_padding_high"),
            step.Integers("interior_padding"));
}

void Gather(Step& step) { FinishGather(step, step.Integers("slice_sizes")); }

void GetDimensionSize(Step& step) {
  const Shape& operand = step.operand_shape(0);
  const int64_t dim = step.Integer("dimension");
  Require(dim >= 0 && dim < operand.rank(), "the operand has no such dimension");
  if (operand.dynamic[dim]) return WithDimension(step);
  Require(operand.dims[dim] <= INT32_MAX, "the size does not fit in 32 bits");
  step.Give(step.scope().FilledWithBits(ArrayShape(TypeNamed("s32"), {}), operand.dims[dim]));
}

// Its last operand is the shape, which its type gives too.
void Rng(Step& step) {
  Proto proto;
  proto.set_distribution(
      static_cast<xla::RandomDistribution>(step.Choice("rng_distribution", kDistributions)));
  step.Finish({Op::kRng, nullptr, step.operands(0, 2), &proto});
}

void RngBitGenerator(Step& step) {
  Proto proto;
  proto.set_rng_algorithm(
      static_cast<xla::RandomAlgorithm>(step.Choice("rng_algorithm", kRngAlgorithms)));
  step.Finish(proto);
}

}  // namespace convert
}  // namespace xlatool::stablehlo
