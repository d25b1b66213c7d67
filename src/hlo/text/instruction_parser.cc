#include "hlo/text/instruction_parser.h"

#include <algorithm>

#include "hlo/ir/placeholders.h"
#include "hlo/ir/sharding.h"
#include "hlo/rules/rules.h"
#include "hlo/text/literal_reader.h"
#include "hlo/text/syntax.h"
#include "literal/proto.h"
#include "shape/text.h"

namespace xlatool {
namespace {

constexpr int64_t kMaxImpliedParts = 100000;

// Guesses the length of the shape at the start of `text`, without parsing it.
size_t GuessShapeLength(std::string_view text) {
  constexpr size_t kLongestDims = 256, kLongestArray = 512;
  if (!text.starts_with('(')) {
    const size_t dims_end = text.substr(0, kLongestDims).find(']') + 1;
    const bool has_layout = dims_end > 0 && text.substr(dims_end).starts_with('{');
    return has_layout ? text.substr(0, kLongestArray).find('}', dims_end) + 1 : dims_end;
  }
  int64_t depth = 0;
  for (size_t i = 0; i < text.size() && text[i] != '\n'; ++i) {
    depth += (text[i] == '(') - (text[i] == ')');
    if (depth == 0) return i + 1;
  }
  return 0;
}

// Estimates the number of instructions up to the end of the body, assuming one per line.
size_t GuessInstructionCount(std::string_view text) {
  constexpr size_t kShortestInstruction = 9;
  size_t count = 0;
  for (size_t at = 0, end; at < text.size(); at = end + 1) {
    end = LineEnd(text, at);
    while (at < end && text[at] == ' ') ++at;
    if (text.substr(at).starts_with('}')) break;
    count += end - at >= kShortestInstruction;
  }
  return count;
}

// Whether an inferred shape is within the limits. A few lines of text can double a tuple, or nest
// it, again and again.
bool IsWithinLimits(const Shape& shape, int depth, int64_t& parts) {
  const auto is_within = [&](const Shape& child) {
    return IsWithinLimits(child, depth + 1, parts);
  };
  return depth <= kMaxNesting && ++parts <= kMaxImpliedParts &&
         std::all_of(shape.children.begin(), shape.children.end(), is_within);
}

// Before 2018, a dot always contracted the last dimension of the lhs with the first of the rhs.
bool IsImplicitDot(const Site& site) {
  const int left = site.operand_shape(0).rank(), right = site.operand_shape(1).rank();
  return left > 0 && right > 0 && site.instruction.shape &&
         site.instruction.shape->shape.rank() == left + right - 2 &&
         site.operand_shape(0).dims.back() == site.operand_shape(1).dims[0];
}

}  // namespace

std::string NearestName(std::string_view name, const NameTable& table) {
  std::vector<std::string> names;
  for (const auto& [known, position] : table) names.emplace_back(known);
  std::ranges::sort(names);
  return DidYouMean(name, names);
}

const SharedShape* InstructionParser::ReadSharedShape() {
  const std::string_view rest = in_.Rest(), guess = rest.substr(0, GuessShapeLength(rest));
  const size_t end = in_.position() + guess.size();
  // After `] {`, the guess may have missed a layout, unless the brace opens a computation's body.
  Scanner after(in_.text(), end);
  const bool certain = !guess.ends_with(']') || !after.Accept('{') || after.Peek() == '%';
  if (const auto known = certain ? shapes_by_text_.find(guess) : shapes_by_text_.end();
      known != shapes_by_text_.end()) {
    in_.Seek(end);
    return known->second;
  }
  const Shape shape = ReadShape(in_);
  if (!in_.ok()) return nullptr;
  const SharedShape* shared = storage_.Share(shape);
  if (certain && !guess.empty() && Trim(in_.text().substr(0, in_.position())).ends_with(guess))
    shapes_by_text_[guess] = shared;
  return shared;
}

int32_t InstructionParser::ReadBody(std::string_view name,
                                    std::span<const DeclaredParameter> parameters) {
  const Scanner::Nested nested(in_);
  Scope scope;
  in_.Expect('{');
  const int64_t earlier_gaps = gap_count_;
  ReadInstructions(scope, true);
  if (in_.ok() && gap_count_ > earlier_gaps) {
    FillGaps(scope, parameters);
  } else if (in_.ok() && completeness != Completeness::kVisibleGapsOnly) {
    FillGaps(scope, {});
  }
  if (AcceptAttribute(in_, "execution_thread")) {
    if (const std::string thread = ReadUtf8(in_); thread != "main")
      scope.computation.SetThread(storage_.Keep(thread));
  }
  return builder_.Add(std::move(scope.computation), name);
}

void InstructionParser::ReadBareInstructions() {
  Scope scope{.adds_parameters = true};
  if (AtUnnamedInstruction(in_)) {
    Scanner ahead = in_;
    ReadShape(ahead);
    ReadDefinition(scope, ahead.Word("an opcode"));
  } else {
    ReadInstructions(scope, false);
  }
  if (in_.ok()) RenumberParameters(scope);
  builder_.Add(std::move(scope.computation), "_");
}

void InstructionParser::ReadInstructions(Scope& scope, bool braced) {
  constexpr size_t kLongBody = 256, kShortBodyBytes = 2048;
  bool has_root = false;
  const int64_t earlier_gaps = gap_count_;
  SkipGap();
  if (braced && gap_count_ > earlier_gaps && AtEndOfBody(braced)) return;
  const auto reserve_for = [&](std::string_view rest) {
    const size_t count = scope.computation.size() + GuessInstructionCount(rest);
    scope.computation.Reserve(count);
    scope.names.reserve(count);
  };
  reserve_for(in_.Rest().substr(0, kShortBodyBytes));
  do {
    if (scope.names.size() == kLongBody) reserve_for(in_.Rest());
    const size_t start = in_.Offset();
    const bool is_root = in_.AcceptWord("ROOT");
    if (is_root && std::exchange(has_root, true)) in_.FailAt(start, "this is a second ROOT");
    if (in_.Peek() != '%' && in_.PeekWord().empty())
      in_.Expected(scope.computation.size() == 0 ? "an instruction" : "an instruction or '}'");
    const std::string_view name = ReadName(in_);
    scope.names.prefetch(name);
    in_.Expect('=');
    const int32_t position = ReadDefinition(scope, name);
    if (!scope.names.emplace(name, position).second)
      in_.FailAt(start, Cat("there is already an instruction named ", Quote(name)));
    if (is_root) scope.computation.SetRoot(position);
    if (in_.Peek() == '#') {
      in_.Seek(LineEnd(in_.text(), in_.position()));
      log_.repairs.insert("dropped # comments");
    }
  } while (in_.ok() && !AtEndOfBody(braced));
}

int32_t InstructionParser::ReadDefinition(Scope& scope, std::string_view name) {
  const Scanner::Nested nested(in_);
  while (protos_.size() < protos_in_use_ + 2) protos_.emplace_back();
  Draft draft{.proto = &protos_[protos_in_use_]}, wrapped{.proto = &protos_[protos_in_use_ + 1]};
  protos_in_use_ += 2;
  Instruction& instruction = draft.instruction;
  instruction.text_offset = in_.Offset();
  if (AtShape(in_)) instruction.shape = ReadSharedShape();
  draft.opcode_offset = in_.Offset();
  const Opcode* const wrapped_opcode = wrapped.instruction.opcode = ReadOpcode(draft);
  const Opcode& opcode = *instruction.opcode;
  instruction.name = name.empty() ? storage_.Keep(Cat(opcode.name, ".anon")) : storage_.Keep(name);
  if (!instruction.shape && !opcode.Is(Opcode::kShapeOptional))
    in_.FailAt(draft.opcode_offset, Cat(opcode.name, " needs a result shape before it"));
  ReadArguments(scope, draft);

  const std::optional<AttributeKey> cache_key =
      name.empty() || draft.uses_proto ? std::nullopt : AttributeKeyOf(scope, instruction);
  if (cache_key && ReadCachedAttributes(*cache_key, instruction)) {
    protos_in_use_ -= 2;
    return scope.computation.Add(std::move(instruction));
  }
  draft.attributes_end = in_.position();
  const bool starts_wrapper = wrapped_opcode && opcode.op == Op::kAsyncStart && in_.ok();
  Scope wrapper = starts_wrapper ? StartWrapper(draft, wrapped) : Scope();
  if (!name.empty()) ReadAttributes(scope, draft, starts_wrapper ? &wrapped : nullptr);
  if (starts_wrapper) {
    Finish(wrapper, wrapped);
    instruction.callees = {builder_.Add(std::move(wrapper.computation), "async_wrapped")};
    draft.given.push_back(&SyntaxOf(Attr::kCalls));
  }
  if (in_.ok() && IsAsyncStep(opcode.op)) ShareWithWrapped(scope, draft, wrapped_opcode);
  const int32_t position = Finish(scope, draft);
  if (cache_key && in_.ok()) {
    const Site site{builder_.module(), scope.computation.computation(),
                    scope.computation[position]};
    CacheAttributes(*cache_key, site, draft.attributes_end);
  }
  protos_in_use_ -= 2;
  return position;
}

const Opcode* InstructionParser::ReadOpcode(Draft& draft) {
  const std::string_view word = in_.Word("an opcode");
  draft.instruction.opcode = FindOpcode(word);
  if (!draft.instruction.opcode) return ResolveOtherOpcode(word, draft);
  if (draft.op() == Op::kFusion && in_.Accept(':')) {
    log_.repairs.insert("upgraded fusion:KIND");
    draft.Proto().set_fusion_kind(std::string(in_.Word("a fusion kind")));
    draft.given.push_back(&SyntaxOf(Attr::kFusionKind));
  }
  return nullptr;
}

// A word that the table lacks is an old name, an async short form, or from a newer XLA.
const Opcode* InstructionParser::ResolveOtherOpcode(std::string_view word, Draft& draft) {
  if (const FormerOpcode* former = FindFormerOpcode(word)) {
    log_.repairs.insert(Cat("upgraded the opcode ", word));
    draft.instruction.opcode = &OpcodeOf(former->op);
    if (former->op == Op::kCompare) {
      draft.Proto().set_comparison_direction(std::string(former->direction));
      draft.given.push_back(&SyntaxOf(Attr::kDirection));
    }
    return nullptr;
  }
  const size_t dash = std::min(word.rfind('-'), word.size());
  const Opcode *step = FindOpcode(Cat("async", word.substr(dash))),
               *inner = FindOpcode(word.substr(0, dash));
  if (step && inner) {
    draft.instruction.opcode = step;
    return inner;
  }
  draft.instruction.opcode = storage_.ShareOpcode(word);
  if (in_.ok() && log_.unknown.size() < ParseLog::kMaxUnknown) {
    std::vector<std::string> names;
    for (const Opcode& known : AllOpcodes()) names.emplace_back(known.name);
    log_.unknown.insert(Cat("the opcode ", word, DidYouMean(word, names)));
  }
  return nullptr;
}

void InstructionParser::SetLiteral(const Literal& value, Draft& draft) {
  const absl::StatusOr<Bytes> proto = in_.ok() ? EncodeLiteralProto(value) : Bytes();
  in_.FailAt(in_.position(), proto.status());
  draft.instruction.literal = proto.value_or(Bytes());
}

void InstructionParser::ReadConstantValue(Draft& draft) {
  Instruction& instruction = draft.instruction;
  constexpr size_t kLongestScalar = 32;
  // A module repeats a few scalars many times.
  const std::string_view start = in_.Rest().substr(0, kLongestScalar),
                         text = start.substr(0, start.find(')') + 1);
  const std::pair key(instruction.shape, ToAbsl(text));
  if (const auto known = scalars_.find(key); known != scalars_.end()) {
    instruction.literal = known->second;
    return in_.Seek(in_.position() + text.size() - 1);
  }
  const size_t end = in_.position() + text.size();
  const ConstantText constant = ReadConstant(in_, instruction.shape->shape);
  if (constant.repeats_shape) log_.repairs.insert("dropped the shape repeated inside a constant");
  if (constant.zero_filled)
    log_.repairs.insert(
        "took a lone number in an array constant as its first element, followed by zeros, as XLA "
        "does");
  if (constant.value) SetLiteral(*constant.value, draft);
  if (constant.value && constant.value->shape != instruction.shape->shape)
    instruction.shape = storage_.Share(constant.value->shape);
  if (in_.ok() && !text.empty() && in_.position() + 1 == end && instruction.shape == key.first)
    scalars_[key] = instruction.literal;
}

void InstructionParser::ReadArguments(Scope& scope, Draft& draft) {
  Instruction& instruction = draft.instruction;
  in_.Expect('(');
  if (!in_.ok()) return;
  if (draft.op() == Op::kParameter) {
    if (in_.Peek() == '-') in_.Fail("a parameter's number cannot be negative");
    instruction.parameter_number = in_.Integer();
  } else if (draft.op() == Op::kConstant) {
    ReadConstantValue(draft);
  } else {
    return in_.ListUntil(')', [&] { instruction.operands.push_back(ReadOperand(scope)); });
  }
  in_.Expect(')');
}

int32_t InstructionParser::ReadOperand(Scope& scope) {
  const size_t start = in_.Offset();

  const SharedShape* shape = in_.Peek() != '%' && AtShape(in_) ? ReadSharedShape() : nullptr;
  if (const std::string_view word = in_.PeekWord();
      !word.empty() && Scanner(in_.text(), in_.position() + word.size()).Peek() == '(') {
    in_.Seek(start);
    return ReadDefinition(scope, "");
  }
  if (shape && scope.adds_parameters && (in_.Peek() == ',' || in_.Peek() == ')'))
    return scope.computation.AddParameter("operand", shape);
  int32_t position = FindOperand(scope, shape);
  while (in_.ok() && in_.Accept('#')) position = AddTupleElement(scope, position);
  if (!in_.ok()) return 0;
  const Instruction& operand = scope.computation[position];
  if (shape && shape != operand.shape && operand.shape->shape.type->category == Category::kOpaque &&
      IsPlaceholder(operand))
    scope.computation.Edit(position).shape = shape;
  if (shape && shape != operand.shape && !AreCompatible(shape->shape, operand.shape->shape)) {
    in_.FailAt(start, Cat(Quote(operand.name), " is ", ShapeText(operand.shape->shape), ", not ",
                          ShapeText(shape->shape)));
  }
  return position;
}

int32_t InstructionParser::FindOperand(Scope& scope, const SharedShape* shape) {
  const size_t start = in_.Offset();
  const std::string_view name = ReadName(in_);
  if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
  if (scope.adds_parameters && shape)
    return scope.names[name] = scope.computation.AddParameter(storage_.Keep(name), shape);
  if (in_.ok() && MayLackOperands(scope))
    return scope.names[name] = AddPlaceholder(name, shape, storage_, scope.computation);
  if (in_.ok())
    in_.FailAt(start, Cat("no earlier instruction is named ", Quote(name),
                          NearestName(name, scope.names), kExcerptAdvice));
  return 0;
}

// `tuple#1` stands for a get-tuple-element, which is made once.
int32_t InstructionParser::AddTupleElement(Scope& scope, int32_t tuple) {
  const size_t start = in_.Offset();
  const int64_t index = in_.Integer();
  const std::string_view tuple_name = scope.computation[tuple].name;
  const Shape* shape = Subshape(scope.computation[tuple].shape->shape, {&index, 1});
  if (!shape) in_.FailAt(start, Cat(Quote(tuple_name), " has no element ", index));
  if (!in_.ok()) return 0;
  const std::string_view name = storage_.Keep(Cat(tuple_name, "#", index));
  const auto [found, is_new] = scope.names.emplace(name, scope.computation.size());
  if (is_new) {
    xla::HloInstructionProto proto;
    proto.set_tuple_index(index);
    scope.computation.Add({.name = name,
                           .opcode = &OpcodeOf(Op::kGetTupleElement),
                           .shape = storage_.Share(*shape),
                           .operands = {tuple},
                           .attributes = storage_.Share(proto).value_or(Attributes())});
  }
  return found->second;
}

int32_t InstructionParser::Finish(Scope& scope, Draft& draft) {
  CheckIsComplete(draft);
  if (!in_.ok()) return 0;
  const Site site{builder_.module(), scope.computation.computation(), draft.instruction};
  if (!draft.missing_callees.empty()) AddMissingCallees(site, draft);
  if (!in_.ok()) return 0;
  FillAttributes(site, draft);
  ResolveShape(site, draft);
  FitAttributesToShape(draft);
  StoreAttributes(draft);
  draft.instruction.unknown_attributes = storage_.Keep(draft.unknown);
  return scope.computation.Add(std::move(draft.instruction));
}

void InstructionParser::CheckIsComplete(const Draft& draft) {
  const Instruction& instruction = draft.instruction;
  const Opcode& opcode = *instruction.opcode;
  for (const AttributeSyntax* attribute : OwnAttributes(opcode.op)) {
    if (attribute->shown == Shown::kRequired && !draft.WasGiven(*attribute))
      in_.FailAt(draft.opcode_offset, Cat(opcode.name, " needs the attribute ", attribute->name));
  }
  if (std::ranges::count(instruction.callees, kNoCallee) > 0)
    in_.FailAt(draft.opcode_offset, "conditional needs the attribute true_computation");
  in_.FailAt(draft.opcode_offset,
             CheckCounts(opcode, instruction.operands.size(), instruction.callees.size()));
}

void InstructionParser::FillAttributes(const Site& site, Draft& draft) {
  if (from_2017 && draft.op() == Op::kDot && !draft.Proto().has_dot_dimension_numbers() &&
      IsImplicitDot(site)) {
    log_.repairs.insert("gave a dot its contracting dimensions");
    xla::DotDimensionNumbers& numbers = *draft.Proto().mutable_dot_dimension_numbers();
    numbers.add_lhs_contracting_dimensions(site.operand_shape(0).rank() - 1);
    numbers.add_rhs_contracting_dimensions(0);
  }
  // Most instructions have no defaults, and so need no proto.
  if (!OwnAttributes(draft.op()).empty() && draft.op() != Op::kParameter)
    FillDefaults({draft.given.data(), draft.given.size()}, site, draft.Proto());
}

void InstructionParser::ResolveShape(const Site& site, Draft& draft) {
  const Instruction& instruction = draft.instruction;
  // No shape can be inferred from a placeholder whose own shape is unknown.
  for (size_t i = 0; i < instruction.operands.size() && !instruction.shape; ++i) {
    if (IsPlaceholder(site.operand(i)) && site.operand_shape(i).type->category == Category::kOpaque)
      in_.FailAt(draft.opcode_offset, Cat("this needs a result shape, as ",
                                          Quote(site.operand(i).name), " is left out"));
  }
  if (!instruction.shape) {
    StoreAttributes(draft);
    const absl::StatusOr<Shape> shape = InferShape(site);
    in_.FailAt(draft.opcode_offset, shape.status());
    SetImpliedShape(shape.value_or(Shape()), draft);
  }
  const std::optional<Shape> dictated = DictatedShape(site);
  if (dictated && (instruction.operands.empty() || !IsPlaceholder(site.operand(0))))
    SetImpliedShape(*dictated, draft);
  const size_t elements = instruction.shape->shape.children.size();
  if (draft.op() == Op::kTuple && elements != instruction.operands.size())
    in_.FailAt(draft.opcode_offset, Cat("the shape has ", elements, " elements, but the tuple has ",
                                        instruction.operands.size()));
}

void InstructionParser::SetImpliedShape(const Shape& shape, Draft& draft) {
  if (int64_t parts = 0; !IsWithinLimits(shape, 0, parts)) {
    in_.FailAt(draft.opcode_offset,
               PastLimit("the result would be nested more than ", kMaxNesting,
                         " levels deep, or have more than ", Grouped(kMaxImpliedParts), " parts"));
  }
  draft.instruction.shape = storage_.Share(shape);
}

void InstructionParser::FitAttributesToShape(Draft& draft) {
  if (!draft.uses_proto) return;
  const Shape& shape = draft.instruction.shape->shape;
  if (draft.proto->has_sharding()) SpreadOverTuple(*draft.proto->mutable_sharding(), shape);
  if (draft.op() == Op::kMap) Assign(draft.proto->mutable_dimensions(), Sequence(0, shape.rank()));
}

void InstructionParser::StoreAttributes(Draft& draft) {
  if (!draft.uses_proto) return;
  const absl::StatusOr<Attributes> attributes = storage_.Share(*draft.proto);
  in_.FailAt(draft.opcode_offset, attributes.status());
  draft.instruction.attributes = attributes.value_or(Attributes());
}

}  // namespace xlatool
