// InstructionParser: the list of attributes after an instruction's operands.
#include <algorithm>
#include <array>

#include "hlo/text/instruction_parser.h"
#include "hlo/text/literal_reader.h"
#include "hlo/text/metadata_text.h"
#include "hlo/text/syntax.h"

namespace xlatool {
namespace {

struct FormerAttribute {
  Op op;
  std::string_view old_name, name;
};

constexpr auto kFormerAttributes = std::to_array<FormerAttribute>({
    {Op::kGather, "output_window_dims", "offset_dims"},
    {Op::kGather, "elided_window_dims", "collapsed_slice_dims"},
    {Op::kGather, "gather_dims_to_operand_dims", "start_index_map"},
    {Op::kGather, "window_bounds", "slice_sizes"},
    {Op::kAllReduce, "all_reduce_id", "channel_id"},
    {Op::kCustomCall, "opaque", "backend_config"},
    {Op::kAsyncStart, "async_thread_name", "async_execution_thread"},
});

// In the short form of an async-start, whether the attribute is the wrapped instruction's.
bool IsOfWrapped(std::string_view name, Op wrapped) {
  if (name == "output_to_operand_aliasing") return FindAttribute(wrapped, name) != nullptr;
  if (name == "metadata" || name == "backend_config" || name == "async_execution_thread")
    return false;
  return name == "result_accuracy" ||
         std::ranges::count(CommonAttributes(), name, &AttributeSyntax::name) == 0;
}

// XLA accepts these and keeps nothing of them: they repeat what it knows already.
bool IsRedundant(Op op, std::string_view name) {
  if (IsAsyncStep(op))
    return name == "calls" || name == "async_execution_thread" || name == "async_group_id";
  if (name == "mode") return FindAttribute(op, "use_global_device_ids") != nullptr;
  return name == "dimensions" && op == Op::kRaggedAllToAll;
}

}  // namespace

void InstructionParser::ReadAttributes(Scope& scope, Draft& draft, Draft* wrapped) {
  while (in_.Accept(',')) {
    const size_t start = in_.Offset();
    std::string_view name = ReadKey(in_);
    for (const FormerAttribute& former : kFormerAttributes) {
      if (former.op != draft.op() || former.old_name != name) continue;
      log_.repairs.insert(Cat("upgraded the attribute ", name));
      name = former.name;
    }
    ReadOneAttribute(scope, wrapped && IsOfWrapped(name, wrapped->op()) ? *wrapped : draft, name,
                     start);
  }
}

void InstructionParser::ReadOneAttribute(Scope& scope, Draft& draft, std::string_view name,
                                         size_t start) {
  if (name == "metadata") {
    scratch_.clear();
    if (const std::string_view key = ReadMetadata(in_, scratch_); !key.empty())
      NoteUnknown(Cat("the metadata key ", key), "");
    draft.instruction.metadata = storage_.Keep(scratch_);
    return;
  }
  if (name == "backend_config") return draft.Proto().set_backend_config(ReadJsonOrQuoted(in_));
  const bool applies_one = name == "to_apply" && draft.op() == Op::kCustomCall;
  const AttributeSyntax* attribute =
      applies_one ? &SyntaxOf(Attr::kCalledComputations) : FindAttribute(draft.op(), name);
  if (!attribute) return ReadUnknownAttribute(draft, name);
  // XLA itself prints the statistics of an async instruction twice.
  const bool may_repeat = draft.op() == Op::kAsyncStart && attribute->shown == Shown::kIfSet;
  if (draft.WasGiven(*attribute) && !may_repeat)
    return in_.FailAt(start, Cat(name, " is given twice"));
  draft.given.push_back(attribute);
  switch (attribute->spelling) {
    case Spelling::kCallee:
    case Spelling::kCallees:
      return ReadCallees(applies_one ? SyntaxOf(Attr::kToApply) : *attribute, draft);
    case Spelling::kLiteral: return SetLiteral(ReadShapedLiteral(in_), draft);
    case Spelling::kControlPredecessors: return ReadControlPredecessors(scope, draft);
    default: ReadAttribute(in_, *attribute, draft.Proto());
  }
  if (attribute->shown == Shown::kAsWritten)
    Append(draft.unknown, ", ", Trim(in_.text().substr(start, in_.position() - start)));
}

void InstructionParser::ReadUnknownAttribute(Draft& draft, std::string_view name) {
  const std::string_view value = SkipValue(in_);
  if (IsRedundant(draft.op(), name)) return;
  std::vector<std::string> names = {"metadata", "backend_config"};
  for (const AttributeList list : {OwnAttributes(draft.op()), CommonAttributes()}) {
    for (const AttributeSyntax* known : list) names.emplace_back(known->name);
  }
  NoteUnknown(Cat("the attribute ", name, " of ", draft.instruction.opcode->name),
              DidYouMean(name, names));
  Append(draft.unknown, ", ", name, "=", value);
}

void InstructionParser::NoteUnknown(const std::string& what, const std::string& suggestion) {
  if (in_.ok() && log_.unknown.size() < ParseLog::kMostUnknown)
    log_.unknown.insert(what + suggestion);
  builder_.module().unknown_attributes.insert(what);
}

void InstructionParser::ReadControlPredecessors(Scope& scope, Draft& draft) {
  Positions& predecessors = draft.instruction.control_predecessors;
  in_.Expect('{');
  in_.ListUntil('}', [&] {
    const int32_t other = FindOperand(scope, nullptr);
    if (std::ranges::count(predecessors, other) == 0) predecessors.push_back(other);
  });
}

void InstructionParser::ReadCallees(const AttributeSyntax& attribute, Draft& draft) {
  Positions& callees = draft.instruction.callees;
  if (attribute.spelling == Spelling::kCallees) {
    in_.Expect('{');
    return in_.ListUntil('}', [&] { callees.push_back(ReadCallee(draft)); });
  }
  const int32_t callee = ReadCallee(draft);
  callees.resize(std::max(callees.size(), attribute.callee + 1), kNoCallee);
  callees[attribute.callee] = callee;
}

int32_t InstructionParser::ReadCallee(Draft& draft) {
  if (in_.Peek() == '{') return ReadBody("_");
  const size_t start = in_.Offset();
  const std::string_view name = ReadName(in_);
  if (const auto found = computations_.find(name); found != computations_.end())
    return found->second;
  if (in_.ok() && MayLackCallees()) return NoteMissingCallee(name, start, draft);
  if (in_.ok())
    in_.FailAt(start, Cat("no earlier computation is named ", Quote(name),
                          NearestName(name, computations_), kExcerptAdvice));
  return 0;
}

}  // namespace xlatool
