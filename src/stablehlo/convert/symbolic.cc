// Ops that take sizes as operands. Where those are known, each becomes the op with static sizes.
// Where they are symbolic, it stays as a custom call with the op's name, to be listed and compared.
#include <algorithm>

#include "absl/strings/str_replace.h"
#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

// Returns the elements of `count` operands from `first` on, or nullopt unless all are known.
std::optional<std::vector<Index>> KnownOperands(const OpContext& ctx, size_t first, size_t count) {
  std::vector<Index> lists;
  for (const Node operand : ctx.operands(first, count)) {
    const Index* elements = ctx.scope().ElementsOf(operand);
    if (!elements) return std::nullopt;
    lists.push_back(*elements);
  }
  return lists;
}

void ThrowIfSizesGiven(const OpContext& ctx) {
  if (ctx.converter().has_sizes)
    Throw(Unsupported("its sizes depend on values, and not only on the sizes of the arguments"));
}

// Keeps the op as a custom call. `names` are the attributes that distinguish it from similar ops.
void KeepSymbolic(OpContext& ctx, std::initializer_list<std::string_view> names = {}) {
  ThrowIfSizesGiven(ctx);
  Proto proto = CallTo(ctx.op().row->name, ctx.op().operands.size());
  std::vector<std::string> settings;
  for (const std::string_view name : names)
    settings.push_back(Cat(name, " = [", Join(ctx.OptionalIntegers(name), ", "), "]"));
  if (!settings.empty()) proto.set_backend_config(Cat("{", Join(settings, ", "), "}"));
  ctx.Finish({Op::kCustomCall, nullptr, ctx.operands(), &proto});
}

// Returns the result's declared shape if it is static, and else takes the sizes from `operand`.
std::optional<Shape> SizedResult(const OpContext& ctx, size_t operand, size_t result = 0) {
  const Shape& declared = ctx.result_shape(result)->shape;
  if (!declared.is_dynamic()) return declared;
  const Index* sizes = ctx.scope().ElementsOf(ctx.operand(operand));
  if (!sizes || !declared.is_array()) return std::nullopt;
  return ctx.scope().Share(ArrayShape(*declared.type, *sizes))->shape;
}

// JAX writes a dynamic slice as one from `start` to `start + sizes`.
std::optional<Index> SizesOfWindow(const OpContext& ctx) {
  if (!ctx.result_shape()->shape.is_dynamic()) return ctx.result_shape()->shape.dims;
  const Instruction& limits = ctx.scope()[ctx.operand(2)];
  if (limits.op() != Op::kAdd) return std::nullopt;
  for (const size_t i : {0, 1}) {
    const Index* sizes = ctx.scope().ElementsOf(limits.operands[i]);
    if (sizes && limits.operands[1 - i] == ctx.operand(1)) return *sizes;
  }
  return std::nullopt;
}

// The assertion's message has `{0}`, `{1}` and so on for the operands after the first.
bool ShapeAssertion(OpContext& ctx) {
  const auto known = KnownOperands(ctx, 0, ctx.op().operands.size());
  if (!known || known->empty()) return false;
  if (std::ranges::count((*known)[0], 0) == 0) return true;
  std::vector<std::pair<std::string, std::string>> values;
  for (size_t i = 1; i < known->size(); ++i)
    values.emplace_back(Cat("{", i - 1, "}"), Join((*known)[i], ", "));
  Throw(Error(Printable(absl::StrReplaceAll(ToAbsl(ctx.Text("error_message", "")), values))));
}

// The inputs and their initial values come first, and then the five lists of the window.
bool DynamicReduceWindow(OpContext& ctx) {
  constexpr size_t kLists = 5;
  const size_t count = 2 * static_cast<size_t>(ctx.op().result_count);
  const auto lists = KnownOperands(ctx, count, kLists);
  const Entries& bodies = ctx.List("called_computations");
  if (!lists || bodies.size() != 1) return false;
  Proto proto;
  FillWindow({.sizes = (*lists)[0],
              .strides = (*lists)[1],
              .padding = (*lists)[4],
              .base_dilations = (*lists)[2],
              .window_dilations = (*lists)[3],
              .reversals = Index((*lists)[0].size())},
             proto);
  const int32_t body = ctx.converter().Function(bodies[0].value->text).computation;
  ctx.Finish({Op::kReduceWindow, nullptr, ctx.operands(0, count), &proto, {body}});
  return true;
}

bool DynamicRandomBits(OpContext& ctx) {
  const std::optional<Shape> bits = SizedResult(ctx, 1, 1);
  if (!bits) return false;
  Proto proto;
  proto.set_rng_algorithm(
      static_cast<xla::RandomAlgorithm>(ctx.Choice("rng_algorithm", kRngAlgorithms)));
  const SharedShape* shape = ctx.scope().Share(TupleShape({ctx.operand_shape(0), *bits}));
  ctx.Finish({Op::kRngBitGenerator, shape, {ctx.operand(0)}, &proto});
  return true;
}

// Returns the k of a top-k from that operand, or nullopt if its value is not known.
std::optional<int64_t> KnownK(const OpContext& ctx, size_t operand) {
  const Index* k = ctx.scope().ElementsOf(ctx.operand(operand));
  return k && k->size() == 1 ? std::optional((*k)[0]) : std::nullopt;
}

}  // namespace

bool SymbolicCall(OpContext& ctx, std::string_view target) {
  if (target == "shape_assertion") return ShapeAssertion(ctx);
  if (target == "stablehlo.dynamic_reduce_window") return DynamicReduceWindow(ctx);
  if (target == "stablehlo.dynamic_rng_bit_generator") return DynamicRandomBits(ctx);
  const bool is_exact = target == "stablehlo.dynamic_top_k";
  if (!is_exact && target != "stablehlo.dynamic_approx_top_k") return false;
  const std::optional<int64_t> k = KnownK(ctx, is_exact ? 1 : 2 * ctx.op().result_count);
  if (!k || ctx.operand_shape(0).is_unbounded()) return false;
  if (is_exact) {
    FinishTopK(ctx, *k);
  } else {
    ApproximateTopK(ctx, *k);
  }
  return true;
}

void DynamicBroadcast(OpContext& ctx) {
  const std::optional<Shape> result = SizedResult(ctx, 1);
  if (!result || ctx.operand_shape(0).is_unbounded())
    return KeepSymbolic(ctx, {"broadcast_dimensions"});
  FinishBroadcast(ctx, *result);
}

void DynamicIota(OpContext& ctx) {
  const std::optional<Shape> result = SizedResult(ctx, 0);
  if (!result) return KeepSymbolic(ctx, {"iota_dimension"});
  BindAnnotated(ctx, ctx.scope().Iota(*result, ctx.Integer("iota_dimension")));
}

void DynamicReshape(OpContext& ctx) {
  const std::optional<Shape> result = SizedResult(ctx, 1);
  if (!result) return KeepSymbolic(ctx);
  BindAnnotated(ctx, ctx.scope().Reshape(ctx.operand(0), result->dims));
}

void DynamicPad(OpContext& ctx) {
  const auto lists = KnownOperands(ctx, 2, 3);
  if (!lists) return KeepSymbolic(ctx);
  FinishPad(ctx, (*lists)[0], (*lists)[1], (*lists)[2]);
}

void DynamicGather(OpContext& ctx) {
  if (const auto sizes = KnownOperands(ctx, 2, 1)) return FinishGather(ctx, (*sizes)[0]);
  KeepSymbolic(ctx, {"offset_dims", "collapsed_slice_dims", "operand_batching_dims",
                     "start_indices_batching_dims", "start_index_map", "index_vector_dim"});
}

void DynamicConvolution(OpContext& ctx) {
  const auto padding = KnownOperands(ctx, 2, 1);
  if (!padding) ThrowIfSizesGiven(ctx);
  Proto proto = padding ? Proto() : CallTo(ctx.op().row->name, 0);
  FillConvolution(ctx, padding ? (*padding)[0] : Index(), proto);
  if (padding) return ctx.Finish({Op::kConvolution, nullptr, ctx.operands(0, 2), &proto});
  proto.clear_sparsity_config();
  ctx.Finish({Op::kCustomCall, nullptr, ctx.operands(), &proto});
}

void RealDynamicSlice(OpContext& ctx) {
  if (const auto lists = KnownOperands(ctx, 1, 3))
    return FinishSlice(ctx, (*lists)[0], (*lists)[1], (*lists)[2]);
  const auto strides = KnownOperands(ctx, 3, 1);
  const std::optional<Index> sizes = SizesOfWindow(ctx);
  if (!sizes || !strides || (*strides)[0] != Index(sizes->size(), 1)) return KeepSymbolic(ctx);
  Scope& scope = ctx.scope();
  Nodes operands = {ctx.operand(0)};
  for (int64_t i = 0; i < std::ssize(*sizes); ++i)
    operands.push_back(scope.Reshape(scope.Slice(ctx.operand(1), {{i, i + 1, 1}}), {}));
  Proto proto;
  Assign(proto.mutable_dynamic_slice_sizes(), *sizes);
  ThrowUnless(ctx.operand_shape(0).is_array(), "it takes tensors");
  const SharedShape* shape = scope.Share(ArrayShape(*ctx.operand_shape(0).type, *sizes));
  ctx.Finish({Op::kDynamicSlice, shape, operands, &proto});
}

}  // namespace xlatool::stablehlo::convert
