// Ops that apply a region to elements.
#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo {
namespace {

// Returns the inputs and initial values, converted to the region's types, which may be wider.
Nodes PromotedOperands(OpContext& ctx) {
  Nodes operands = ctx.operands();
  const Region& body = ctx.region(0);
  const size_t inputs = operands.size() / 2;
  if (operands.size() % 2 != 0 || body.argument_count() != operands.size()) return operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto argument = static_cast<ValueId>(body.first_argument + i % inputs);
    const Shape& scalar = ctx.converter().ShapeOf(ctx.converter().tree.TypeOf(argument))->shape;
    operands[i] = ctx.scope().Cast(operands[i], *scalar.type);
  }
  return operands;
}

WindowSizes WindowOf(const OpContext& ctx) {
  const size_t rank = ctx.operand_shape(0).rank();
  return {ctx.Integers("window_dimensions", rank, 1), ctx.Integers("window_strides", rank, 1),
          ctx.Integers("padding", 2 * rank, 0),       ctx.Integers("base_dilations", rank, 1),
          ctx.Integers("window_dilations", rank, 1),  Index(rank, 0)};
}

}  // namespace

void FillWindow(const WindowSizes& window, Proto& proto) {
  const size_t rank = window.sizes.size();
  for (const Index* list :
       {&window.strides, &window.base_dilations, &window.window_dilations, &window.reversals})
    ThrowUnless(list->size() == rank, "the lists of its window differ in length");
  ThrowUnless(window.padding.size() == 2 * rank,
              "its padding needs two numbers for each dimension");
  xla::Window& filled = *proto.mutable_window();
  for (size_t i = 0; i < rank; ++i) {
    xla::WindowDimension& dim = *filled.add_dimensions();
    dim.set_size(window.sizes[i]);
    dim.set_stride(window.strides[i]);
    dim.set_padding_low(window.padding[2 * i]);
    dim.set_padding_high(window.padding[2 * i + 1]);
    dim.set_base_dilation(window.base_dilations[i]);
    dim.set_window_dilation(window.window_dilations[i]);
    dim.set_window_reversal(window.reversals[i] != 0);
  }
}

void FinishTopK(OpContext& ctx, int64_t k) {
  Proto proto;
  proto.set_k(k);
  proto.set_largest(ctx.Flag("largest", true));
  ctx.Finish({.op = Op::kTopk,
              .operands = {ctx.operand(0)},
              .attributes = &proto,
              .unknown_attributes = ctx.Flag("is_stable", true) ? "" : ", is_stable=false"});
}

namespace convert {

void Map(OpContext& ctx) {
  Proto proto;
  Assign(proto.mutable_dimensions(), Sequence(0, ctx.operand_shape(0).rank()));
  ctx.Finish(proto, {ctx.Computation(0)});
}

void Reduce(OpContext& ctx) {
  Proto proto;
  Assign(proto.mutable_dimensions(), ctx.Integers("dimensions"));
  ctx.Finish({Op::kReduce, nullptr, PromotedOperands(ctx), &proto, {ctx.Computation(0)}});
}

void ReduceWindow(OpContext& ctx) {
  Proto proto;
  FillWindow(WindowOf(ctx), proto);
  ctx.Finish({Op::kReduceWindow, nullptr, PromotedOperands(ctx), &proto, {ctx.Computation(0)}});
}

void SelectAndScatter(OpContext& ctx) {
  Proto proto;
  FillWindow(WindowOf(ctx), proto);
  ctx.Finish(proto, {ctx.Computation(kSelector), ctx.Computation(kScatterer)});
}

void Scatter(OpContext& ctx) {
  Proto proto;
  xla::ScatterDimensionNumbers& dims = *proto.mutable_scatter_dimension_numbers();
  Assign(dims.mutable_update_window_dims(), ctx.OptionalIntegers("update_window_dims"));
  Assign(dims.mutable_inserted_window_dims(), ctx.OptionalIntegers("inserted_window_dims"));
  Assign(dims.mutable_scatter_dims_to_operand_dims(),
         ctx.OptionalIntegers("scatter_dims_to_operand_dims"));
  Assign(dims.mutable_input_batching_dims(), ctx.OptionalIntegers("input_batching_dims"));
  Assign(dims.mutable_scatter_indices_batching_dims(),
         ctx.OptionalIntegers("scatter_indices_batching_dims"));
  dims.set_index_vector_dim(ctx.Integer("index_vector_dim", 0));
  proto.set_indices_are_sorted(ctx.Flag("indices_are_sorted"));
  proto.set_unique_indices(ctx.Flag("unique_indices"));
  ctx.Finish(proto, {ctx.Computation(0)});
}

void Sort(OpContext& ctx) {
  const int64_t dim = ctx.Integer("dimension", -1);
  Proto proto;
  proto.add_dimensions(dim < 0 ? dim + ctx.operand_shape(0).rank() : dim);
  proto.set_is_stable(ctx.Flag("is_stable"));
  ctx.Finish(proto, {ctx.Computation(0)});
}

void TopK(OpContext& ctx) { FinishTopK(ctx, ctx.Integer("k")); }

// The region sees a carry whole, and an input without the scanned dimension.
void Scan(OpContext& ctx) {
  const Region& body = ctx.region(0);
  ThrowUnless(body.argument_count() == ctx.op().operands.size(), "its region takes each operand");
  int64_t carries = 0;
  for (size_t i = 0; i < body.argument_count(); ++i) {
    const Type& seen = ctx.converter().tree.TypeOf(body.first_argument + static_cast<ValueId>(i));
    carries += std::ssize(seen.dims) == ctx.operand_shape(i).rank();
  }
  Proto proto;
  proto.add_dimensions(ctx.Integer("dimension"));
  proto.set_num_carries(carries);
  proto.set_is_reverse(ctx.Flag("is_reverse"));
  proto.set_is_associative(ctx.Flag("is_associative") ? xla::TRI_STATE_TRUE : xla::TRI_STATE_FALSE);
  ctx.Finish(proto, {ctx.Computation(0)});
}

}  // namespace convert
}  // namespace xlatool::stablehlo
