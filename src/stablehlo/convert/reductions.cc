// Ops that apply a region to elements.
#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo {
namespace {

// The inputs and then their initial values. The region may compute in wider types than theirs.
Nodes PromotedOperands(Step& step) {
  Nodes operands = step.operands();
  const Region& body = step.region(0);
  const size_t inputs = operands.size() / 2;
  if (operands.size() % 2 != 0 || body.argument_count() != operands.size()) return operands;
  for (size_t i = 0; i < operands.size(); ++i) {
    const auto argument = static_cast<ValueId>(body.first_argument + i % inputs);
    const Shape& scalar = step.converter().ShapeOf(step.converter().tree.TypeOf(argument))->shape;
    operands[i] = step.scope().Cast(operands[i], *scalar.type);
  }
  return operands;
}

WindowSizes WindowOf(const Step& step) {
  const size_t rank = step.operand_shape(0).rank();
  return {step.Integers("window_dimensions", rank, 1), step.Integers("window_strides", rank, 1),
          step.Integers("padding", 2 * rank, 0),       step.Integers("base_dilations", rank, 1),
          step.Integers("window_dilations", rank, 1),  Index(rank, 0)};
}

}  // namespace

void FillWindow(const WindowSizes& window, Proto& proto) {
  const size_t rank = window.sizes.size();
  for (const Index* list :
       {&window.strides, &window.base_dilations, &window.window_dilations, &window.reversals})
    Require(list->size() == rank, "the lists of its window differ in length");
  Require(window.padding.size() == 2 * rank, "its padding needs two numbers for each dimension");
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

void FinishTopK(Step& step, int64_t k) {
  Proto proto;
  proto.set_k(k);
  proto.set_largest(step.Flag("largest", true));
  step.Finish({Op::kTopk, nullptr, {step.operand(0)}, &proto});
}

namespace convert {

void Map(Step& step) {
  Proto proto;
  Assign(proto.mutable_dimensions(),
         ColumnMajorLayout(step.operand_shape(0).rank()).minor_to_major);
  step.Finish(proto, {step.Computation(0)});
}

void Reduce(Step& step) {
  Proto proto;
  Assign(proto.mutable_dimensions(), step.Integers("dimensions"));
  step.Finish({Op::kReduce, nullptr, PromotedOperands(step), &proto, {step.Computation(0)}});
}

void ReduceWindow(Step& step) {
  Proto proto;
  FillWindow(WindowOf(step), proto);
  step.Finish({Op::kReduceWindow, nullptr, PromotedOperands(step), &proto, {step.Computation(0)}});
}

void SelectAndScatter(Step& step) {
  Proto proto;
  FillWindow(WindowOf(step), proto);
  step.Finish(proto, {step.Computation(kSelector), step.Computation(kScatterer)});
}

void Scatter(Step& step) {
  Proto proto;
  xla::ScatterDimensionNumbers& dims = *proto.mutable_scatter_dimension_numbers();
  Assign(dims.mutable_update_window_dims(), step.AnyIntegers("update_window_dims"));
  Assign(dims.mutable_inserted_window_dims(), step.AnyIntegers("inserted_window_dims"));
  Assign(dims.mutable_scatter_dims_to_operand_dims(),
         step.AnyIntegers("scatter_dims_to_operand_dims"));
  Assign(dims.mutable_input_batching_dims(), step.AnyIntegers("input_batching_dims"));
  Assign(dims.mutable_scatter_indices_batching_dims(),
         step.AnyIntegers("scatter_indices_batching_dims"));
  dims.set_index_vector_dim(step.Integer("index_vector_dim", 0));
  proto.set_indices_are_sorted(step.Flag("indices_are_sorted"));
  proto.set_unique_indices(step.Flag("unique_indices"));
  step.Finish(proto, {step.Computation(0)});
}

void Sort(Step& step) {
  const int64_t dim = step.Integer("dimension", -1);
  Proto proto;
  proto.add_dimensions(dim < 0 ? dim + step.operand_shape(0).rank() : dim);
  proto.set_is_stable(step.Flag("is_stable"));
  step.Finish(proto, {step.Computation(0)});
}

void TopK(Step& step) { FinishTopK(step, step.Integer("k")); }

// The region sees a carry whole, and an input without the scanned dimension.
void Scan(Step& step) {
  const Region& body = step.region(0);
  Require(body.argument_count() == step.op().operands.size(), "its region takes each operand");
  int64_t carries = 0;
  for (size_t i = 0; i < body.argument_count(); ++i) {
    const Type& seen = step.converter().tree.TypeOf(body.first_argument + static_cast<ValueId>(i));
    carries += std::ssize(seen.dims) == step.operand_shape(i).rank();
  }
  Proto proto;
  proto.add_dimensions(step.Integer("dimension"));
  proto.set_num_carries(carries);
  proto.set_is_reverse(step.Flag("is_reverse"));
  proto.set_is_associative(step.Flag("is_associative") ? xla::TRI_STATE_TRUE
                                                       : xla::TRI_STATE_FALSE);
  step.Finish(proto, {step.Computation(0)});
}

}  // namespace convert
}  // namespace xlatool::stablehlo
