// Ops that make elements or move them.
#include <algorithm>

#include "shape/proto.h"
#include "shape/size.h"
#include "stablehlo/convert/conversions.h"
#include "stablehlo/convert/folding.h"
#include "stablehlo/tree/elements.h"

namespace xlatool::stablehlo {
namespace {

void FinishWithDimensions(OpContext& ctx, const Index& dims) {
  Proto proto;
  Assign(proto.mutable_dimensions(), dims);
  ctx.Finish(proto);
}

}  // namespace

void BindAnnotated(OpContext& ctx, Node node) {
  if (!HasAnnotations(ctx)) return ctx.BindResult(node);
  ctx.Finish({Op::kReshape, ctx.scope()[node].shape, {node}});
}

// A splat is stored as a broadcast scalar, however large the tensor is.
Node AddConstant(Scope& scope, const Attribute& dense) {
  ThrowUnless(dense.kind == Attribute::Kind::kDense, "its value has to be a dense tensor");
  const SharedShape* shared = scope.converter().ShapeOf(*dense.type);
  const Shape& shape = shared->shape;
  const int64_t count = Product(shape.dims);
  const bool is_elided = count > 0 && dense.data.empty();
  const bool is_splat = count > 1 && std::cmp_equal(dense.data.size(), shape.type->bytes());
  const SharedShape* stored = is_splat ? scope.Share(ArrayShape(*shape.type, {})) : shared;
  const Bytes literal = is_elided ? Bytes() : scope.converter().LiteralOf(dense, stored->shape);
  const Node constant = scope.Constant(stored, literal);
  const Node node = is_splat ? scope.Broadcast(constant, shape) : constant;
  std::optional<Index> elements = IsFoldable(shape) ? IntegersOf(dense) : std::nullopt;
  const auto is_negative = [](int64_t element) { return element < 0; };
  // The upper half of u64 would look negative.
  if (elements &&
      (shape.type->category == Category::kSigned || std::ranges::none_of(*elements, is_negative)))
    scope.SetElements(node, elements);
  return node;
}

// HLO's broadcast cannot expand a size of 1 or permute, so a reshape or transpose may come first.
void FinishBroadcast(OpContext& ctx, const Shape& result) {
  Scope& scope = ctx.scope();
  Node operand = ctx.operand(0);
  const Index given = ctx.Integers("broadcast_dimensions"), &sizes = scope.shape(operand).dims;
  ThrowUnless(given.size() == sizes.size(), "it needs a dimension for each of the operand's");
  const bool is_in_order = std::ranges::is_sorted(given);
  Index dims, kept_sizes;
  for (size_t i = 0; i < given.size(); ++i) {
    ThrowUnless(given[i] >= 0 && given[i] < result.rank(), "the result has no such dimension");
    if (sizes[i] == 1 && (result.dims[given[i]] != 1 || !is_in_order)) continue;
    dims.push_back(given[i]);
    kept_sizes.push_back(sizes[i]);
  }
  if (dims.size() < given.size()) operand = scope.Reshape(operand, kept_sizes);
  if (!std::ranges::is_sorted(dims)) {
    Index order = Sequence(0, std::ssize(dims));
    std::ranges::sort(order, {}, [&](int64_t i) { return dims[i]; });
    operand = scope.Transpose(operand, order);
    std::ranges::sort(dims);
  }
  Proto proto;
  Assign(proto.mutable_dimensions(), dims);
  const bool is_declared = &result == &ctx.result_shape()->shape;
  ctx.Finish({Op::kBroadcast, is_declared ? nullptr : scope.Share(result), {operand}, &proto});
}

void FinishGather(OpContext& ctx, const Index& slice_sizes) {
  Proto proto;
  xla::GatherDimensionNumbers& dims = *proto.mutable_gather_dimension_numbers();
  Assign(dims.mutable_offset_dims(), ctx.OptionalIntegers("offset_dims"));
  Assign(dims.mutable_collapsed_slice_dims(), ctx.OptionalIntegers("collapsed_slice_dims"));
  Assign(dims.mutable_start_index_map(), ctx.OptionalIntegers("start_index_map"));
  Assign(dims.mutable_operand_batching_dims(), ctx.OptionalIntegers("operand_batching_dims"));
  Assign(dims.mutable_start_indices_batching_dims(),
         ctx.OptionalIntegers("start_indices_batching_dims"));
  dims.set_index_vector_dim(ctx.Integer("index_vector_dim", 0));
  Assign(proto.mutable_gather_slice_sizes(), slice_sizes);
  proto.set_indices_are_sorted(ctx.Flag("indices_are_sorted"));
  ctx.Finish({Op::kGather, nullptr, ctx.operands(0, 2), &proto});
}

void FinishPad(OpContext& ctx, const Index& low, const Index& high, const Index& interior) {
  ThrowUnless(high.size() == low.size() && interior.size() == low.size(),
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
  if (low.empty()) return BindAnnotated(ctx, ctx.operand(0));
  ctx.Finish({Op::kPad, nullptr, ctx.operands(0, 2), &proto});
}

void FinishSlice(OpContext& ctx, const Index& starts, const Index& limits, const Index& strides) {
  ThrowUnless(limits.size() == starts.size() && strides.size() == starts.size(),
              "its starts, limits and strides differ in length");
  std::vector<SliceDim> ranges;
  for (size_t i = 0; i < starts.size(); ++i) ranges.push_back({starts[i], limits[i], strides[i]});
  BindAnnotated(ctx, ctx.scope().Slice(ctx.operand(0), ranges));
}

namespace convert {

void Constant(OpContext& ctx) {
  ctx.result_shape();  // Throws for a type that HLO lacks, such as a quantized one.
  BindAnnotated(ctx, AddConstant(ctx.scope(), ctx.Get("value")));
}

void Iota(OpContext& ctx) { FinishWithDimensions(ctx, {ctx.Integer("iota_dimension")}); }
void Transpose(OpContext& ctx) { FinishWithDimensions(ctx, ctx.Integers("permutation")); }
void WithDimension(OpContext& ctx) { FinishWithDimensions(ctx, {ctx.Integer("dimension")}); }
void WithDimensions(OpContext& ctx) { FinishWithDimensions(ctx, ctx.Integers("dimensions")); }

// The new dimensions come first.
void Broadcast(OpContext& ctx) {
  const Index added = ctx.Integers("broadcast_sizes");
  const Shape& operand = ctx.operand_shape(0);
  Shape result = WithElementType(operand, *operand.type);
  result.dims.insert(result.dims.begin(), added.begin(), added.end());
  result.dynamic.insert(result.dynamic.begin(), added.size(), false);
  result.layout = RowMajorLayout(result.rank());
  const Index dims = Sequence(std::ssize(added), result.rank());
  BindAnnotated(ctx, ctx.scope().Broadcast(ctx.operand(0), result, dims));
}

void BroadcastInDim(OpContext& ctx) { FinishBroadcast(ctx, ctx.result_shape()->shape); }

void Slice(OpContext& ctx) {
  FinishSlice(ctx, ctx.Integers("start_indices"), ctx.Integers("limit_indices"),
              ctx.Integers("strides"));
}

void DynamicSlice(OpContext& ctx) {
  Proto proto;
  Assign(proto.mutable_dynamic_slice_sizes(), ctx.Integers("slice_sizes"));
  ctx.Finish(proto);
}

void Pad(OpContext& ctx) {
  FinishPad(ctx, ctx.Integers("edge_padding_low"), ctx.Integers("edge_padding_high"),
            ctx.Integers("interior_padding"));
}

void Gather(OpContext& ctx) { FinishGather(ctx, ctx.Integers("slice_sizes")); }

void GetDimensionSize(OpContext& ctx) {
  const Shape& operand = ctx.operand_shape(0);
  const int64_t dim = ctx.Integer("dimension");
  ThrowUnless(dim >= 0 && dim < operand.rank(), "the operand has no such dimension");
  if (operand.dynamic[dim]) return WithDimension(ctx);
  ThrowUnless(operand.dims[dim] <= INT32_MAX, "the size does not fit in 32 bits");
  ctx.BindResult(ctx.scope().FilledWithBits(ArrayShape(TypeNamed("s32"), {}), operand.dims[dim]));
}

// The last operand is the shape. It is dropped, as the result's type gives the shape too.
void Rng(OpContext& ctx) {
  Proto proto;
  proto.set_distribution(
      static_cast<xla::RandomDistribution>(ctx.Choice("rng_distribution", kDistributions)));
  ctx.Finish({Op::kRng, nullptr, ctx.operands(0, 2), &proto});
}

void RngBitGenerator(OpContext& ctx) {
  Proto proto;
  proto.set_rng_algorithm(
      static_cast<xla::RandomAlgorithm>(ctx.Choice("rng_algorithm", kRngAlgorithms)));
  ctx.Finish(proto);
}

}  // namespace convert
}  // namespace xlatool::stablehlo
