#include "eval/lanes/program.h"

#include <algorithm>

#include "core/failure.h"
#include "eval/lanes/arithmetic.h"
#include "eval/lanes/narrow.h"
#include "eval/tensor/literals.h"

namespace xlatool::eval {
namespace {

// Whether the result is a value of the operands' type without rounding.
bool IsExact(Op op) {
  return op == Op::kSelect || op == Op::kMaximum || op == Op::kMinimum || op == Op::kCopy ||
         op == Op::kAnd || op == Op::kOr || op == Op::kXor;
}

// Returns the type of an operation's unrounded result if it computes in `type`.
const ElementType& NaturalResult(Op op, const ElementType& type) {
  switch (op) {
    case Op::kCompare:
    case Op::kIsFinite: return Types().pred;
    case Op::kComplex: return LaneOf(type) == Lane::kF64 ? Types().c128 : Types().c64;
    case Op::kAbs:
    case Op::kReal:
    case Op::kImag: return type.is_complex() ? ComplexComponentType(type) : type;
    default: return type;
  }
}

}  // namespace

LaneProgram::Value LaneProgram::NewValue(const ElementType& type) {
  ThrowUnless(type.is_array(), "an element is no number");
  types_.push_back(&type);
  widest_lane_bytes_ = std::max(widest_lane_bytes_, WideType(type).bytes());
  return static_cast<Value>(types_.size() - 1);
}

LaneProgram::Value LaneProgram::AddInput(const ElementType& type) {
  return inputs_.emplace_back(NewValue(type));
}

LaneProgram::Value LaneProgram::AddConstant(Tensor scalar) {
  const Value value = NewValue(*scalar.type);
  constants_.push_back({value, std::move(scalar)});
  return value;
}

LaneProgram::Value LaneProgram::Emit(Op op, LaneKernel kernel, Values operands,
                                     const ElementType& result, const LaneOptions& options,
                                     int32_t tag) {
  if (!kernel)
    Throw(Unsupported("there is no ", OpcodeOf(op).name, " of ", type(operands[0]).name));
  const auto has_result_type = [&](Value value) { return &type(value) == &result; };
  const auto data = std::span(operands).subspan(op == Op::kSelect ? 1 : 0);
  const bool keeps_type = std::ranges::all_of(data, has_result_type);
  const LaneKernel fused =
      keeps_type && !runs_plainly ? RoundedArithmeticKernel(op, result) : nullptr;
  if (fused) kernel = fused;
  const bool is_rounded = op == Op::kCompare || op == Op::kIsFinite || op == Op::kBitcastConvert ||
                          fused || (IsExact(op) && keeps_type);
  LaneKernel rounding = IsNarrow(result) && !is_rounded ? RoundingKernel(result) : nullptr;
  // Within one lane type, rounding is all that a conversion does.
  if (op == Op::kConvert && rounding && LaneOf(type(operands[0])) == LaneOf(result))
    kernel = std::exchange(rounding, nullptr);
  operations_.push_back(
      {op, kernel, rounding, options, std::move(operands), NewValue(result), tag});
  operations_.back().options.result_type = &result;
  return operations_.back().result;
}

LaneProgram::Value LaneProgram::Convert(Value value, const ElementType& to, int32_t tag) {
  const ElementType& from = type(value);
  if (&from == &to) return value;
  if (to.is_complex() && !from.is_complex()) {
    const Value zero = AddConstant(Scalar(ComplexComponentType(to), 0));
    return Add({Op::kComplex}, {Convert(value, ComplexComponentType(to), tag), zero}, to, tag);
  }
  if (from.is_complex() && !to.is_complex() && to.category != Category::kPred)
    return Convert(Add({Op::kReal}, {value}, ComplexComponentType(from), tag), to, tag);
  return Emit(Op::kConvert, ConvertKernel(from, to), {value}, to, {}, tag);
}

// Adds an operation whose operands are first converted to one lane type.
LaneProgram::Value LaneProgram::AddUniform(const Elementwise& what, Values operands,
                                           const ElementType& result, int32_t tag) {
  const auto data = std::span(operands).subspan(what.op == Op::kSelect ? 1 : 0);
  const auto bits = [&](Value value) { return type(value).bits; };
  const ElementType& widest = type(*std::ranges::max_element(data, {}, bits));
  const Lane lane = LaneOf(widest);
  for (Value& value : data) {
    if (LaneOf(type(value)) != lane) value = Convert(value, widest, tag);
  }
  LaneKernel kernel = nullptr;
  if (what.op == Op::kSelect) {
    kernel = SelectKernel(lane);
  } else if (what.op != Op::kCompare) {
    kernel = ArithmeticKernel(what.op, lane);
  } else if (what.direction == Direction::kGt || what.direction == Direction::kGe) {
    std::swap(operands[0], operands[1]);
    const Direction mirrored = what.direction == Direction::kGt ? Direction::kLt : Direction::kLe;
    kernel = CompareKernel(mirrored, what.order, lane);
  } else {
    kernel = CompareKernel(what.direction, what.order, lane);
  }
  const ElementType& natural = NaturalResult(what.op, widest);
  const ElementType& direct = LaneOf(natural) == LaneOf(result) ? result : natural;
  const LaneOptions options{.operand_type = &widest, .precision = what.precision};
  return Convert(Emit(what.op, kernel, std::move(operands), direct, options, tag), result, tag);
}

LaneProgram::Value LaneProgram::Add(const Elementwise& what, Values operands,
                                    const ElementType& result, int32_t tag) {
  const ElementType& first = type(operands[0]);
  switch (what.op) {
    case Op::kCopy:
    case Op::kConvert: return Convert(operands[0], result, tag);
    case Op::kBitcastConvert:
      ThrowUnless(first.bytes() == result.bytes(), "two types differ in width");
      return Emit(what.op, BitcastKernel(first), std::move(operands), result, {&first}, tag);
    case Op::kClamp: {
      const Value raised = Add({Op::kMaximum}, {operands[1], operands[0]}, result, tag);
      return Add({Op::kMinimum}, {raised, operands[2]}, result, tag);
    }
    case Op::kStochasticConvert: {
      if (!result.is_integer()) Throw(Unsupported("stochastic-convert gives only integers"));
      const Values wide = {Convert(operands[0], Types().f64, tag),
                           Convert(operands[1], Types().u64, tag)};
      return Convert(Emit(what.op, StochasticConvertKernel(), wide, Types().f64, {&first}, tag),
                     result, tag);
    }
    default: return AddUniform(what, std::move(operands), result, tag);
  }
}

void LaneProgram::SetOutputs(std::vector<Value> outputs) {
  // An input can lie in the very memory that an output is written to.
  for (Value& output : outputs) {
    if (std::ranges::count(inputs_, output) > 0)
      output = Emit(Op::kCopy, CopyKernel(LaneOf(type(output))), {output}, type(output), {}, 0);
  }
  Keep(std::move(outputs));
}

void LaneProgram::Keep(std::vector<Value> outputs) {
  outputs_ = std::move(outputs);
  AssignRegisters();
}

void LaneProgram::SetFallback(Fallback fallback, std::span<const ElementType* const> results) {
  fallback_ = std::move(fallback);
  for (const ElementType* result : results) outputs_.push_back(NewValue(*result));
  AssignRegisters();
}

void LaneProgram::AssignRegisters() {
  constexpr int32_t kNone = -1;
  std::vector<int32_t> uses_left(types_.size());
  for (const Operation& operation : operations_) {
    for (const Value operand : operation.operands) ++uses_left[operand];
  }
  registers_.assign(types_.size(), kNone);
  register_count_ = 0;
  const auto reserve = [&](Value value) {
    if (registers_[value] == kNone) registers_[value] = register_count_++;
    ++uses_left[value];
  };
  std::ranges::for_each(inputs_, reserve);
  std::ranges::for_each(constants_, reserve, &Constant::value);
  std::ranges::for_each(outputs_, reserve);

  std::vector<int32_t> unused;
  for (const Operation& operation : operations_) {
    if (registers_[operation.result] == kNone) {
      if (unused.empty()) unused.push_back(register_count_++);
      registers_[operation.result] = unused.back();
      unused.pop_back();
    }
    for (const Value operand : operation.operands) {
      if (--uses_left[operand] == 0) unused.push_back(registers_[operand]);
    }
  }
}

std::optional<Op> LaneProgram::AsCommutativeOperation() const {
  if (operations_.size() != 1 || inputs_.size() != 2 || outputs_.size() != 1) return std::nullopt;
  const Operation& only = operations_[0];
  const auto has_result_type = [&](Value value) { return &type(value) == &type(only.result); };
  const bool joins_inputs = only.result == outputs_[0] &&
                            std::ranges::is_permutation(only.operands, inputs_) &&
                            std::ranges::all_of(inputs_, has_result_type);
  constexpr Op kCommutative[] = {Op::kAdd, Op::kMultiply, Op::kMaximum, Op::kMinimum,
                                 Op::kAnd, Op::kOr,       Op::kXor};
  if (!joins_inputs || std::ranges::count(kCommutative, only.op) == 0) return std::nullopt;
  return only.op;
}

bool LaneProgram::IsOverwrite() const {
  if (operations_.size() != outputs_.size() || inputs_.size() != 2 * outputs_.size()) return false;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Operation& copy = operations_[i];
    if (copy.op != Op::kCopy || copy.operands[0] != inputs_[outputs_.size() + i]) return false;
  }
  return true;
}

}  // namespace xlatool::eval
