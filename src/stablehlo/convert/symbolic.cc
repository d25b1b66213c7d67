// Ops that take sizes as operands. Where those are known, each becomes the op with static sizes.
// Where they are symbolic, it stays as a custom call with the op's name, to be listed and compared.
#include <algorithm>

#include "absl/strings/str_replace.h"
#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

// The elements of the operands from `first` on. Nothing unless all are known.
std::optional<std::vector<Index>> KnownOperands(const Step& step, size_t first, size_t count) {
  std::vector<Index> lists;
  for (const Node operand : step.operands(first, count)) {
    const Index* elements = step.scope().ElementsOf(operand);
    if (!elements) return std::nullopt;
    lists.push_back(*elements);
  }
  return lists;
}

void RequireNoSizes(const Step& step) {
  if (step.converter().has_sizes)
    Fail(Unsupported("its sizes depend on values, and not only on the sizes of the arguments"));
}

// `names` are the attributes that tell it from another such op.
void KeepSymbolic(Step& step, std::initializer_list<std::string_view> names = {}) {
  RequireNoSizes(step);
  Proto proto = CallTo(step.op().row->name, step.op().operands.size());
  std::vector<std::string> settings;
  for (const std::string_view name : names)
    settings.push_back(Cat(name, " = [", Join(step.AnyIntegers(name), ", "), "]"));
  if (!settings.empty()) proto.set_backend_config(Cat("{", Join(settings, ", "), "}"));
  step.Finish({Op::kCustomCall, nullptr, step.operands(), &proto});
}

// From the result's type, else from the operand that holds its sizes.
std::optional<Shape> SizedResult(const Step& step, size_t operand, size_t result = 0) {
  const Shape& declared = step.result_shape(result)->shape;
  if (!declared.is_dynamic()) return declared;
  const Index* sizes = step.scope().ElementsOf(step.operand(operand));
  if (!sizes || !declared.is_array()) return std::nullopt;
  return step.scope().Share(ArrayShape(*declared.type, *sizes))->shape;
}

// JAX writes a dynamic slice as one from `start` to `start + sizes`.
std::optional<Index> SizesOfWindow(const Step& step) {
  if (!step.result_shape()->shape.is_dynamic()) return step.result_shape()->shape.dims;
  const Instruction& limits = step.scope()[step.operand(2)];
  if (limits.op() != Op::kAdd) return std::nullopt;
  for (const size_t i : {0, 1}) {
    const Index* sizes = step.scope().ElementsOf(limits.operands[i]);
    if (sizes && limits.operands[1 - i] == step.operand(1)) return *sizes;
  }
  return std::nullopt;
}

// Its message has `{0}`, `{1}` and so on for the operands after the first.
bool ShapeAssertion(Step& step) {
  const auto known = KnownOperands(step, 0, step.op().operands.size());
  if (!known || known->empty()) return false;
  if (std::ranges::count((*known)[0], 0) == 0) return true;
  std::vector<std::pair<std::string, std::string>> values;
  for (size_t i = 1; i < known->size(); ++i)
    values.emplace_back(Cat("{", i - 1, "}"), Join((*known)[i], ", "));
  Fail(Error(Printable(absl::StrReplaceAll(ToAbsl(step.Text("error_message", "")), values))));
}

// The inputs and their initial values come first, and then the five lists of the window.
bool DynamicReduceWindow(Step& step) {
  constexpr size_t kLists = 5;
  const size_t count = 2 * static_cast<size_t>(step.op().result_count);
  const auto lists = KnownOperands(step, count, kLists);
  const Entries& bodies = step.List("called_computations");
  if (!lists || bodies.size() != 1) return false;
  Proto proto;
  FillWindow({.sizes = (*lists)[0],
              .strides = (*lists)[1],
              .padding = (*lists)[4],
              .base_dilations = (*lists)[2],
              .window_dilations = (*lists)[3],
              .reversals = Index((*lists)[0].size())},
             proto);
  const int32_t body = step.converter().Function(bodies[0].value->text).computation;
  step.Finish({Op::kReduceWindow, nullptr, step.operands(0, count), &proto, {body}});
  return true;
}

bool DynamicRandomBits(Step& step) {
  const std::optional<Shape> bits = SizedResult(step, 1, 1);
  if (!bits) return false;
  Proto proto;
  proto.set_rng_algorithm(
      static_cast<xla::RandomAlgorithm>(step.Choice("rng_algorithm", kRngAlgorithms)));
  const SharedShape* shape = step.scope().Share(TupleShape({step.operand_shape(0), *bits}));
  step.Finish({Op::kRngBitGenerator, shape, {step.operand(0)}, &proto});
  return true;
}

// It is the last operand before any that hold the results' sizes.
std::optional<int64_t> KnownK(const Step& step, size_t operand) {
  const Index* k = step.scope().ElementsOf(step.operand(operand));
  return k && k->size() == 1 ? std::optional((*k)[0]) : std::nullopt;
}

}  // namespace

bool SymbolicCall(Step& step, std::string_view target) {
  if (target == "shape_assertion") return ShapeAssertion(step);
  if (target == "stablehlo.dynamic_reduce_window") return DynamicReduceWindow(step);
  if (target == "stablehlo.dynamic_rng_bit_generator") return DynamicRandomBits(step);
  const bool is_exact = target == "stablehlo.dynamic_top_k";
  if (!is_exact && target != "stablehlo.dynamic_approx_top_k") return false;
  const std::optional<int64_t> k = KnownK(step, is_exact ? 1 : 2 * step.op().result_count);
  if (!k || step.operand_shape(0).is_unbounded()) return false;
  is_exact ? FinishTopK(step, *k) : ApproximateTopK(step, *k);
  return true;
}

void DynamicBroadcast(Step& step) {
  const std::optional<Shape> result = SizedResult(step, 1);
  if (!result || step.operand_shape(0).is_unbounded())
    return KeepSymbolic(step, {"broadcast_dimensions"});
  FinishBroadcast(step, *result);
}

void DynamicIota(Step& step) {
  const std::optional<Shape> result = SizedResult(step, 0);
  if (!result) return KeepSymbolic(step, {"iota_dimension"});
  GiveAnnotated(step, step.scope().Iota(*result, step.Integer("iota_dimension")));
}

void DynamicReshape(Step& step) {
  const std::optional<Shape> result = SizedResult(step, 1);
  if (!result) return KeepSymbolic(step);
  GiveAnnotated(step, step.scope().Reshape(step.operand(0), result->dims));
}

void DynamicPad(Step& step) {
  const auto lists = KnownOperands(step, 2, 3);
  lists ? FinishPad(step, (*lists)[0], (*lists)[1], (*lists)[2]) : KeepSymbolic(step);
}

void DynamicGather(Step& step) {
  if (const auto sizes = KnownOperands(step, 2, 1)) return FinishGather(step, (*sizes)[0]);
  KeepSymbolic(step, {"offset_dims", "collapsed_slice_dims", "operand_batching_dims",
                      "start_indices_batching_dims", "start_index_map", "index_vector_dim"});
}

void DynamicConvolution(Step& step) {
  const auto padding = KnownOperands(step, 2, 1);
  if (!padding) RequireNoSizes(step);
  Proto proto = padding ? Proto() : CallTo(step.op().row->name, 0);
  FillConvolution(step, padding ? (*padding)[0] : Index(), proto);
  if (padding) return step.Finish({Op::kConvolution, nullptr, step.operands(0, 2), &proto});
  proto.clear_sparsity_config();
  step.Finish({Op::kCustomCall, nullptr, step.operands(), &proto});
}

void RealDynamicSlice(Step& step) {
  if (const auto lists = KnownOperands(step, 1, 3))
    return FinishSlice(step, (*lists)[0], (*lists)[1], (*lists)[2]);
  const auto strides = KnownOperands(step, 3, 1);
  const std::optional<Index> sizes = SizesOfWindow(step);
  if (!sizes || !strides || (*strides)[0] != Index(sizes->size(), 1)) return KeepSymbolic(step);
  Scope& scope = step.scope();
  Nodes operands = {step.operand(0)};
  for (int64_t i = 0; i < std::ssize(*sizes); ++i)
    operands.push_back(scope.Reshape(scope.Slice(step.operand(1), {{i, i + 1, 1}}), {}));
  Proto proto;
  Assign(proto.mutable_dynamic_slice_sizes(), *sizes);
  Require(step.operand_shape(0).is_array(), "it takes tensors");
  const SharedShape* shape = scope.Share(ArrayShape(*step.operand_shape(0).type, *sizes));
  step.Finish({Op::kDynamicSlice, shape, operands, &proto});
}

}  // namespace xlatool::stablehlo::convert
