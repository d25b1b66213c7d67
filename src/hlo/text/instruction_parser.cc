#include "hlo/text/instruction_parser.h"

#include <algorithm>
#include <array>

#include "core/memory.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/sharding.h"
#include "hlo/rules/infer.h"
#include "hlo/text/literal_reader.h"
#include "hlo/text/syntax.h"
#include "literal/proto.h"
#include "message/generated.h"
#include "shape/text.h"

namespace xlatool {
namespace {

constexpr int64_t kMaxImpliedParts = 100000;

// Attribute names that XLA has since changed, by opcode.
constexpr auto kOldAttributes = std::to_array<std::array<std::string_view, 3>>({
    {"gather", "output_window_dims", "offset_dims"},
    {"gather", "elided_window_dims", "collapsed_slice_dims"},
    {"gather", "gather_dims_to_operand_dims", "start_index_map"},
    {"gather", "window_bounds", "slice_sizes"},
    {"all-reduce", "all_reduce_id", "channel_id"},
    {"custom-call", "opaque", "backend_config"},
    {"async-start", "async_thread_name", "async_execution_thread"},
});

// Where the text of the shape that starts `text` probably ends, without parsing it.
size_t GuessShapeLength(std::string_view text) {
  if (!text.starts_with('(')) {
    const size_t dims_end = text.substr(0, 256).find(']') + 1;
    return dims_end > 0 && text.substr(dims_end).starts_with('{')
               ? text.substr(0, 512).find('}', dims_end) + 1
               : dims_end;
  }
  int64_t depth = 0;
  for (size_t i = 0; i < text.size() && text[i] != '\n'; ++i) {
    depth += (text[i] == '(') - (text[i] == ')');
    if (depth == 0) return i + 1;
  }
  return 0;
}

template <class Table>
std::vector<std::string> NamesIn(const Table& table) {
  std::vector<std::string> names;
  for (const auto& [name, position] : table) names.emplace_back(name);
  std::sort(names.begin(), names.end());
  return names;
}

// How many instructions a body probably has from the start of `text` on: one to a line.
size_t GuessInstructionCount(std::string_view text) {
  size_t count = 0;
  for (size_t at = 0, end; at < text.size(); at = end + 1) {
    end = LineEnd(text, at);
    const std::string_view line = Trim(text.substr(at, end - at));
    if (line.starts_with('}')) break;
    count += line.size() > 8;
  }
  return count;
}

// Whether a shape that text only implies is within the limits. A few lines can double a tuple, or
// wrap it, again and again.
bool IsWithinLimits(const Shape& shape, int depth, int64_t& parts) {
  const auto is_within = [&](const Shape& child) {
    return IsWithinLimits(child, depth + 1, parts);
  };
  return depth <= kMaxNesting && ++parts <= kMaxImpliedParts &&
         std::all_of(shape.children.begin(), shape.children.end(), is_within);
}

// Before 2018 a dot always contracted the left's last dimension with the right's first.
bool IsImplicitDot(const Site& site) {
  const int left = site.operand_shape(0).rank(), right = site.operand_shape(1).rank();
  return left > 0 && right > 0 && site.instruction.shape &&
         site.instruction.shape->shape.rank() == left + right - 2 &&
         site.operand_shape(0).dims.back() == site.operand_shape(1).dims[0];
}

}  // namespace

bool AreCompatible(const Shape& a, const Shape& b) {
  const auto same_size = [](int64_t p, int64_t q) {
    return p == q || p == kUnbounded || q == kUnbounded;
  };
  return a.type == b.type &&
         std::equal(a.dims.begin(), a.dims.end(), b.dims.begin(), b.dims.end(), same_size) &&
         std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                    AreCompatible);
}

const SharedShape* InstructionParser::ReadSharedShape() {
  const std::string_view rest = in_.Rest(), guess = rest.substr(0, GuessShapeLength(rest));
  const size_t end = in_.position() + guess.size();
  const bool certain = !guess.ends_with(']') ||
                       Scanner(in_.text(), end).Peek() != '{';  // A layout may follow a space.
  if (const auto known = certain ? shapes_by_text_.find(guess) : shapes_by_text_.end();
      known != shapes_by_text_.end()) {
    in_.Seek(end);
    return known->second;
  }
  const Shape shape = ReadShape(in_);
  if (!in_.ok()) return nullptr;
  const SharedShape* shared = module_.storage->Share(shape);
  if (certain && !guess.empty() && Trim(in_.text().substr(0, in_.position())).ends_with(guess))
    shapes_by_text_[guess] = shared;
  return shared;
}

int32_t InstructionParser::ReadBody(std::string_view name) {
  const Scanner::Nested nested(in_);
  Scope scope;
  in_.Expect('{');
  ReadInstructions(scope, true);
  if (AcceptAttribute(in_, "execution_thread")) {
    if (const std::string thread = ReadUtf8(in_); thread != "main")
      scope.computation.execution_thread = module_.storage->Keep(thread);
  }
  return AddComputation(scope, name);
}

void InstructionParser::ReadLooseInstructions() {
  Scope scope{.invents_parameters = true};
  ReadInstructions(scope, false);
  AddComputation(scope, "_");
}

void InstructionParser::ReadInstructions(Scope& scope, bool braced) {
  std::optional<int32_t> root;
  do {
    // Counting the lines of a long body is quicker than letting its lists grow.
    if (scope.names.size() == 256) {
      const size_t count =
          scope.computation.instructions.size() + GuessInstructionCount(in_.Rest());
      ReserveLarge(scope.computation.instructions, count);
      scope.names.reserve(count);
    }
    const size_t start = in_.Offset();
    const bool is_root = in_.AcceptWord("ROOT");
    if (is_root && root) in_.FailAt(start, "this is a second ROOT");
    if (in_.Peek() != '%' && in_.PeekWord().empty())
      in_.Expected(scope.computation.instructions.empty() ? "an instruction"
                                                          : "an instruction or '}'");
    const std::string_view name = ReadName(in_);
    in_.Expect('=');
    const int32_t position = ReadDefinition(scope, name);
    if (!scope.names.emplace(name, position).second)
      in_.FailAt(start, Cat("there is already an instruction named ", Quote(name)));
    if (is_root) root = position;
    if (in_.Peek() == '#') {
      in_.Seek(LineEnd(in_.text(), in_.position()));
      log_.repairs.insert("dropped # comments");
    }
  } while (in_.ok() && (braced ? !in_.Accept('}') : AtInstruction(in_)));
  scope.computation.root =
      root.value_or(static_cast<int32_t>(scope.computation.instructions.size()) - 1);
}

int32_t InstructionParser::AddComputation(Scope& scope, std::string_view name) {
  scope.computation.name = module_.storage->Keep(name);
  module_.computations.push_back(std::move(scope.computation));
  return static_cast<int32_t>(module_.computations.size() - 1);
}

int32_t InstructionParser::ReadDefinition(Scope& scope, std::string_view name) {
  const Scanner::Nested nested(in_);
  while (protos_.size() < protos_in_use_ + 2) protos_.emplace_back();
  Draft draft{.proto = &protos_[protos_in_use_]}, wrapped{.proto = &protos_[protos_in_use_ + 1]};
  protos_in_use_ += 2;
  if (AtShape(in_)) draft.instruction.shape = ReadSharedShape();
  const size_t offset = in_.Offset();
  wrapped.opcode = ReadOpcode(draft);
  draft.instruction.name = name.empty()
                               ? module_.storage->Keep(Cat(draft.instruction.opcode, ".anon"))
                               : module_.storage->Keep(name);
  if (!draft.instruction.shape && draft.opcode->infer == Infer::kNever)
    in_.FailAt(offset, Cat(draft.instruction.opcode, " needs a result shape before it"));
  ReadArguments(scope, draft);

  const bool starts_wrapper = wrapped.opcode && draft.opcode->name == "async-start" && in_.ok();
  Scope wrapper = starts_wrapper ? StartWrapper(draft, wrapped, offset) : Scope();
  if (!name.empty()) ReadAttributes(scope, draft, starts_wrapper ? &wrapped : nullptr);
  if (starts_wrapper) {
    wrapper.computation.root = Finish(wrapper, wrapped, offset);
    draft.instruction.callees = {AddComputation(wrapper, "async_wrapped")};
    draft.given.push_back(draft.opcode->Find("calls"));
  }
  if (in_.ok() && draft.opcode->name.starts_with("async-"))
    ShareWithWrapped(scope, draft, wrapped.opcode, offset);
  const int32_t position = Finish(scope, draft, offset);
  protos_in_use_ -= 2;
  return position;
}

const Opcode* InstructionParser::ReadOpcode(Draft& draft) {
  const std::string_view word = in_.Word("an opcode");
  draft.opcode = &OpcodeNamed(word);
  const Opcode* wrapped = nullptr;
  if (draft.opcode->name.empty()) {
    const Renamed current = CurrentOpcode(word);
    const size_t dash = std::min(word.rfind('-'), word.size());
    const Opcode &step = OpcodeNamed(Cat("async", word.substr(dash))),
                 &inner = OpcodeNamed(word.substr(0, dash));
    if (current.opcode != word) {
      log_.repairs.insert(Cat("upgraded the opcode ", word));
      draft.opcode = &OpcodeNamed(current.opcode);
    } else if (!step.name.empty() && !inner.name.empty()) {
      draft.opcode = &step;
      wrapped = &inner;
    } else if (in_.ok()) {
      std::vector<std::string> names;
      for (const Opcode& known : AllOpcodes()) names.emplace_back(known.name);
      if (log_.unknown.size() < 20)
        log_.unknown.insert(Cat("the opcode ", word, DidYouMean(word, names)));
    }
    if (!current.direction.empty()) {
      draft.Proto().set_comparison_direction(std::string(current.direction));
      draft.given.push_back(draft.opcode->Find("direction"));
    }
  }
  draft.instruction.opcode =
      draft.opcode->name.empty() ? module_.storage->Keep(word) : draft.opcode->name;
  if (draft.opcode->name == "fusion" && in_.Accept(':')) {
    log_.repairs.insert("upgraded fusion:KIND");
    draft.Proto().set_fusion_kind(std::string(in_.Word("a fusion kind")));
    draft.given.push_back(draft.opcode->Find("kind"));
  }
  return wrapped;
}

void InstructionParser::SetLiteral(const Literal& value, Draft& draft) {
  const absl::StatusOr<Bytes> proto = in_.ok() ? EncodeLiteralProto(value) : Bytes();
  if (!proto.ok()) in_.Fail(MessageOf(proto.status()));
  draft.instruction.literal = proto.value_or(Bytes());
}

void InstructionParser::ReadConstantValue(Draft& draft) {
  Instruction& instruction = draft.instruction;
  // A module repeats a few scalars many times.
  const std::string_view start = in_.Rest().substr(0, 32),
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
    instruction.shape = module_.storage->Share(constant.value->shape);
  if (in_.ok() && !text.empty() && in_.position() + 1 == end && instruction.shape == key.first)
    scalars_[key] = instruction.literal;
}

void InstructionParser::ReadArguments(Scope& scope, Draft& draft) {
  Instruction& instruction = draft.instruction;
  in_.Expect('(');
  if (!in_.ok()) return;
  if (instruction.opcode == "parameter") {
    if (in_.Peek() == '-') in_.Fail("a parameter's number cannot be negative");
    instruction.parameter_number = in_.Integer();
    scope.invented =
        std::max(scope.invented, std::min<int64_t>(instruction.parameter_number, INT32_MAX) + 1);
  } else if (instruction.opcode == "constant") {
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
  int32_t position = FindOperand(scope, shape);
  while (in_.ok() && in_.Accept('#')) position = AddTupleElement(scope, position);
  if (!in_.ok()) return 0;
  const Instruction& operand = scope.computation.instructions[position];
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
  if (!scope.invents_parameters || !shape) {
    if (in_.ok())
      in_.FailAt(start, Cat("no earlier instruction is named ", Quote(name),
                            DidYouMean(name, NamesIn(scope.names))));
    return 0;
  }
  scope.computation.instructions.push_back({.name = module_.storage->Keep(name),
                                            .opcode = "parameter",
                                            .shape = shape,
                                            .parameter_number = scope.invented++});
  return scope.names[name] = static_cast<int32_t>(scope.computation.instructions.size() - 1);
}

// `tuple#1` stands for a get-tuple-element, which is made once.
int32_t InstructionParser::AddTupleElement(Scope& scope, int32_t tuple) {
  const size_t start = in_.Offset();
  const int64_t index = in_.Integer();
  std::vector<Instruction>& instructions = scope.computation.instructions;
  const Shape* shape = Subshape(instructions[tuple].shape->shape, {&index, 1});
  if (!shape) in_.FailAt(start, Cat(Quote(instructions[tuple].name), " has no element ", index));
  if (!in_.ok()) return 0;
  const std::string_view name = module_.storage->Keep(Cat(instructions[tuple].name, "#", index));
  const auto [found, is_new] = scope.names.emplace(name, static_cast<int32_t>(instructions.size()));
  if (is_new) {
    xla::HloInstructionProto proto;
    proto.set_tuple_index(index);
    instructions.push_back({.name = name,
                            .opcode = "get-tuple-element",
                            .shape = module_.storage->Share(*shape),
                            .operands = {tuple},
                            .attributes = module_.storage->Keep(proto.SerializeAsString())});
  }
  return found->second;
}

void InstructionParser::ReadAttributes(Scope& scope, Draft& draft, Draft* wrapped) {
  while (in_.Accept(',')) {
    const size_t start = in_.Offset();
    std::string_view name = ReadKey(in_);
    for (const auto& [opcode, old, current] : kOldAttributes) {
      if (old != name || opcode != draft.opcode->name) continue;
      log_.repairs.insert(Cat("upgraded the attribute ", old));
      name = current;
    }
    // In the short form of an async instruction, what only the inner opcode has is the inner's.
    const bool common =
        name == "metadata" || name == "backend_config" || name == "async_execution_thread" ||
        (OpcodeNamed("").Find(name) && name != "called_computations" && name != "result_accuracy");
    const bool inner =
        wrapped && !common && (wrapped->opcode->Find(name) || name != "output_to_operand_aliasing");
    ReadOneAttribute(scope, inner ? *wrapped : draft, name, start);
  }
}

void InstructionParser::ReadOneAttribute(Scope& scope, Draft& draft, std::string_view name,
                                         size_t start) {
  Instruction& instruction = draft.instruction;
  const auto keep_unknown = [&](const std::string& what) {
    if (in_.ok() && log_.unknown.size() < 20) log_.unknown.insert(what);
    module_.unknown_attributes.insert(what.substr(0, what.find(';')));
  };
  if (name == "metadata") {
    scratch_.clear();
    if (const std::string_view key = ReadMetadata(in_, scratch_); !key.empty())
      keep_unknown(Cat("the metadata key ", key));
    instruction.metadata = module_.storage->Keep(scratch_);
    return;
  }
  if (name == "backend_config") return draft.Proto().set_backend_config(ReadJsonOrQuoted(in_));
  const Attribute* attribute = draft.opcode->Find(name);
  if (!attribute && name == "to_apply" && instruction.opcode == "custom-call")
    attribute = draft.opcode->Find("called_computations");
  if (!attribute) {
    const std::string_view value = SkipValue(in_);
    // XLA accepts these and keeps nothing of them: they repeat what it knows already.
    const bool implied =
        instruction.opcode.starts_with("async-")
            ? name == "calls" || name == "async_execution_thread" || name == "async_group_id"
        : name == "mode" ? draft.opcode->Find("use_global_device_ids") != nullptr
                         : name == "dimensions" && instruction.opcode == "ragged-all-to-all";
    if (implied) return;
    std::vector<std::string> names = {"metadata", "backend_config"};
    for (const Attribute* known : draft.opcode->attributes) names.emplace_back(known->name());
    keep_unknown(Cat("the attribute ", name, " of ", instruction.opcode, DidYouMean(name, names)));
    return Append(draft.unknown, ", ", name, "=", value);
  }
  // XLA itself prints the statistics of an async instruction twice.
  if (std::count(draft.given.begin(), draft.given.end(), attribute) > 0 &&
      !(instruction.opcode == "async-start" && attribute->shown == Shown::kIfSet)) {
    return in_.FailAt(start, Cat(name, " is given twice"));
  }
  draft.given.push_back(attribute);
  if (attribute->spelling == Spelling::kCallee || attribute->spelling == Spelling::kCallees)
    return ReadCallees(name == "to_apply" ? *OpcodeNamed("call").Find(name) : *attribute, draft);
  if (attribute->spelling == Spelling::kLiteral) return SetLiteral(ReadShapedLiteral(in_), draft);
  if (attribute->spelling == Spelling::kControlPredecessors) {
    in_.Expect('{');
    return in_.ListUntil('}', [&] {
      const int32_t other = FindOperand(scope, nullptr);
      if (std::count(instruction.control_predecessors.begin(),
                     instruction.control_predecessors.end(), other) == 0)
        instruction.control_predecessors.push_back(other);
    });
  }
  ReadAttribute(in_, *attribute, draft.Proto());
  if (attribute->shown == Shown::kNewer)
    Append(draft.unknown, ", ", Trim(in_.text().substr(start, in_.position() - start)));
}

void InstructionParser::ReadCallees(const Attribute& attribute, Draft& draft) {
  const auto read_one = [&]() -> int32_t {
    if (in_.Peek() == '{') return ReadBody("_");
    const size_t start = in_.Offset();
    const std::string_view name = ReadName(in_);
    if (const auto found = computations_.find(name); found != computations_.end())
      return found->second;
    if (in_.ok())
      in_.FailAt(start, Cat("no earlier computation is named ", Quote(name),
                            DidYouMean(name, NamesIn(computations_))));
    return 0;
  };
  Positions& callees = draft.instruction.callees;
  if (attribute.spelling == Spelling::kCallees) {
    in_.Expect('{');
    return in_.ListUntil('}', [&] { callees.push_back(read_one()); });
  }
  const size_t slot = attribute.field == "1" ? 1 : 0;
  const int32_t callee = read_one();
  callees.resize(std::max(callees.size(), slot + 1), -1);
  callees[slot] = callee;
}

// The start's shape is ((operands...), result, ...).
InstructionParser::Scope InstructionParser::StartWrapper(const Draft& start, Draft& wrapped,
                                                         size_t offset) {
  Scope wrapper;
  const std::vector<Shape>& parts = start.instruction.shape->shape.children;
  wrapped.instruction.name = wrapped.instruction.opcode = wrapped.opcode->name;
  if (parts.size() < 2 || !parts[0].is_tuple() || wrapped.opcode->name == "parameter" ||
      wrapped.opcode->name == "constant") {
    in_.FailAt(offset,
               "an async instruction's shape is a tuple of its operands' tuple, its result and any "
               "context");
    return wrapper;
  }
  wrapped.instruction.shape = module_.storage->Share(parts[1]);
  // Operands that only a later update binds get a stand-in, as in XLA.
  std::vector<Shape> operands = parts[0].children;
  operands.resize(std::max<size_t>(operands.size(), std::max(wrapped.opcode->operands, 0)),
                  ArrayShape(TypeNamed("f32"), {1}));
  for (const Shape& operand : operands) {
    const auto number = static_cast<int32_t>(wrapper.computation.instructions.size());
    wrapper.computation.instructions.push_back({.name = "async_param",
                                                .opcode = "parameter",
                                                .shape = module_.storage->Share(operand),
                                                .parameter_number = number});
    wrapped.instruction.operands.push_back(number);
  }
  return wrapper;
}

// XLA gives the wrapped instruction the annotations of each async step.
void InstructionParser::ShareWithWrapped(const Scope& scope, Draft& draft, const Opcode* wrapped,
                                         size_t offset) {
  Instruction& step = draft.instruction;
  if (step.opcode != "async-start") {
    const Instruction* previous =
        step.operands.empty() ? nullptr : &scope.computation.instructions[step.operands[0]];
    if (!previous || !previous->opcode.starts_with("async-") || previous->opcode == "async-done") {
      if (wrapped)
        in_.FailAt(offset, Cat("the operand must be ", wrapped->name, "-start or ", wrapped->name,
                               "-update"));
      return;
    }
  }
  const Instruction* start = &step;
  while (start->opcode == "async-update" || start->opcode == "async-done") {
    start = start->operands.empty() ? nullptr : &scope.computation.instructions[start->operands[0]];
    if (!start) return;
  }
  if (start->opcode != "async-start" || start->callees.empty()) return;
  Computation& wrapper = module_.computations[start->callees[0]];
  Instruction& root = wrapper.instructions[wrapper.root];
  if (wrapped && wrapped->name != root.opcode)
    return in_.FailAt(offset,
                      Cat("this continues an async ", root.opcode, ", not ", wrapped->name));
  if (!step.metadata.empty()) root.metadata = step.metadata;
  xla::HloInstructionProto inner;
  if (!draft.uses_proto || !ParseMessage(root.attributes, inner)) return;
  const xla::HloInstructionProto& outer = *draft.proto;
  if (outer.has_original_value()) *inner.mutable_original_value() = outer.original_value();
  if (outer.has_frontend_attributes())
    *inner.mutable_frontend_attributes() = outer.frontend_attributes();
  if (outer.has_statistics_viz()) *inner.mutable_statistics_viz() = outer.statistics_viz();
  if (!outer.backend_config().empty()) inner.set_backend_config(outer.backend_config());
  root.attributes = module_.storage->Keep(inner.SerializeAsString());
}

int32_t InstructionParser::Finish(Scope& scope, Draft& draft, size_t offset) {
  Instruction& instruction = draft.instruction;
  const Opcode& opcode = *draft.opcode;
  for (const Attribute* attribute : opcode.attributes) {
    if (attribute->shown == Shown::kRequired &&
        std::count(draft.given.begin(), draft.given.end(), attribute) == 0) {
      in_.FailAt(offset, Cat(opcode.name, " needs the attribute ", attribute->name()));
    }
  }
  if (std::count(instruction.callees.begin(), instruction.callees.end(), -1) > 0)
    in_.FailAt(offset, "conditional needs the attribute true_computation");
  if (const absl::Status counts = CheckCounts(instruction, opcode); !counts.ok())
    in_.FailAt(offset, MessageOf(counts));
  if (!in_.ok()) return 0;

  const Site site{module_, scope.computation, instruction};
  if (from_2017 && opcode.name == "dot" && !draft.Proto().has_dot_dimension_numbers() &&
      IsImplicitDot(site)) {
    log_.repairs.insert("gave a dot its contracting dimensions");
    draft.proto->mutable_dot_dimension_numbers()->add_lhs_contracting_dimensions(
        site.operand_shape(0).rank() - 1);
    draft.proto->mutable_dot_dimension_numbers()->add_rhs_contracting_dimensions(0);
  }
  if (opcode.attributes[0]->spelling != Spelling::kSharding &&
      (opcode.name != "parameter" || draft.uses_proto)) {
    FillDefaults(opcode, {draft.given.data(), draft.given.size()}, site, draft.Proto());
  }
  const auto imply = [&](const Shape& shape) {
    if (int64_t parts = 0; !IsWithinLimits(shape, 0, parts)) {
      in_.FailAt(offset,
                 Cat("the result would be nested more than ", kMaxNesting,
                     " levels deep, or have more than ", Grouped(kMaxImpliedParts), " parts"));
    }
    instruction.shape = module_.storage->Share(shape);
  };
  if (!instruction.shape) {
    const absl::StatusOr<Shape> shape = InferShape(opcode, site, draft.Proto());
    if (!shape.ok()) in_.FailAt(offset, MessageOf(shape.status()));
    imply(shape.value_or(Shape()));
  }
  if (const std::optional<Shape> shape = DictatedShape(site)) imply(*shape);
  if (opcode.name == "tuple" &&
      instruction.shape->shape.children.size() != instruction.operands.size()) {
    in_.FailAt(offset, Cat("the shape has ", instruction.shape->shape.children.size(),
                           " elements, but the tuple has ", instruction.operands.size()));
  }

  if (draft.uses_proto) {
    if (draft.proto->has_sharding())
      SpreadOverTuple(*draft.proto->mutable_sharding(), instruction.shape->shape);
    if (opcode.name == "map")
      Assign(draft.proto->mutable_dimensions(),
             ColumnMajorLayout(instruction.shape->shape.rank()).minor_to_major);
    if (!draft.proto->SerializeToString(&scratch_))
      in_.FailAt(offset, "the attributes are too large");
    instruction.attributes = module_.storage->Keep(scratch_);
  }
  instruction.unknown_attributes = module_.storage->Keep(draft.unknown);
  scope.computation.instructions.push_back(std::move(instruction));
  return static_cast<int32_t>(scope.computation.instructions.size() - 1);
}

}  // namespace xlatool
