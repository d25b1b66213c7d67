// The conversions that ops.def names, by the file that they are in.

#pragma once

#include <string_view>

#include "stablehlo/convert/step.h"

namespace xlatool::stablehlo {

namespace convert {

// control.cc
void Barrier(Step& step);
void Call(Step& step);
void Composite(Step& step);
void Conditional(Step& step);
void Forward(Step& step);
void GetTupleElement(Step& step);
void OnlyAtTop(Step& step);
void Return(Step& step);
void Tuple(Step& step);
void While(Step& step);

// elementwise.cc
void Compare(Step& step);
void Convert(Step& step);
void Plain(Step& step);
void ReducePrecision(Step& step);
void WithScalars(Step& step);

// movement.cc
void Broadcast(Step& step);
void BroadcastInDim(Step& step);
void Constant(Step& step);
void DynamicSlice(Step& step);
void Gather(Step& step);
void GetDimensionSize(Step& step);
void Iota(Step& step);
void Pad(Step& step);
void Rng(Step& step);
void RngBitGenerator(Step& step);
void Slice(Step& step);
void Transpose(Step& step);
void WithDimension(Step& step);
void WithDimensions(Step& step);

// reductions.cc
void Map(Step& step);
void Reduce(Step& step);
void ReduceWindow(Step& step);
void Scan(Step& step);
void Scatter(Step& step);
void SelectAndScatter(Step& step);
void Sort(Step& step);
void TopK(Step& step);

// linear_algebra.cc
void BatchNorm(Step& step);
void Cholesky(Step& step);
void Convolution(Step& step);
void Dot(Step& step);
void DotGeneral(Step& step);
void Fft(Step& step);
void RaggedDot(Step& step);
void TriangularSolve(Step& step);

// devices.cc
void AllToAll(Step& step);
void AsyncDone(Step& step);
void AsyncStart(Step& step);
void Collective(Step& step);
void CollectivePermute(Step& step);
void Infeed(Step& step);
void Outfeed(Step& step);
void RaggedAllToAll(Step& step, const Fields& config);
void Recv(Step& step);
void Send(Step& step);

// shardy.cc
void ManualComputation(Step& step);
void NamedComputation(Step& step);
void PropagationBarrier(Step& step);
void ShardingConstraint(Step& step);
void ShardingGroup(Step& step);

// symbolic.cc
void DynamicBroadcast(Step& step);
void DynamicConvolution(Step& step);
void DynamicGather(Step& step);
void DynamicIota(Step& step);
void DynamicPad(Step& step);
void DynamicReshape(Step& step);
void RealDynamicSlice(Step& step);
// For the custom calls that stand for ops with symbolic sizes. False if it does not convert the op.
bool SymbolicCall(Step& step, std::string_view target);

// custom_calls.cc
void Check(Step& step);
void CustomCall(Step& step);

// approximate.cc. `top_k` is the number of results that are asked for.
void ApproximateTopK(Step& step, int64_t top_k);

// formulas.cc
void ConstantLike(Step& step);
void Formula(Step& step);

}  // namespace convert

// What several conversions share.

struct WindowSizes {
  Index sizes, strides, padding, base_dilations, window_dilations, reversals;
};
void FillWindow(const WindowSizes& window, Proto& proto);
// `padding` has the low and the high one of each spatial dimension.
void FillConvolution(const Step& step, const Index& padding, Proto& proto);
Node AddConstant(Scope& scope, const Attribute& dense);
void FinishBroadcast(Step& step, const Shape& result);
void FinishGather(Step& step, const Index& slice_sizes);
void FinishPad(Step& step, const Index& low, const Index& high, const Index& interior);
void FinishSlice(Step& step, const Index& starts, const Index& limits, const Index& strides);
void FinishTopK(Step& step, int64_t k);

// The attributes of a custom call that has no others.
Proto CallTo(std::string_view target, size_t operands);
// A custom call's dictionary of settings, under either of its names. Null if it has none.
const Attribute* ConfigOf(const Step& step);

// For an instruction that is made without the op's annotations: a copy of it carries those.
void GiveAnnotated(Step& step, Node node);

}  // namespace xlatool::stablehlo
