#include "hlo/library/definitions.h"

#include "core/failure.h"
#include "hlo/library/attention.h"
#include "hlo/library/norm.h"
#include "hlo/library/products.h"

namespace xlatool::library {
namespace {

using Work = Target::Work;

// When a definition throws Unsupported, its message only describes the call, as in "a complex
// product". WhyUndefined makes a sentence of that.
using Definition = Terms (*)(Formula& formula, const Site& call);

Terms AttentionOf(Formula& formula, const Site& site) {
  const AttentionCall call = *ValueOrThrow(ReadAttentionCall(site));
  if (!call.refusal.empty()) Throw(Unsupported(call.refusal));
  return DefineAttention(formula, call);
}

Definition DefinitionOf(const Target& target) {
  switch (target.work) {
    case Work::kAttention:
    case Work::kAttentionGradient: return AttentionOf;
    case Work::kGroupedProduct: return DefineGroupedProduct;
    case Work::kNorm: return DefineNorm;
    case Work::kScaledProduct: return DefineScaledProduct;
    default: return nullptr;
  }
}

// Returns the position of the new computation. The call must not be in the builder's own module.
absl::StatusOr<int32_t> Define(ModuleBuilder& builder, const Site& call, Definition definition) {
  int32_t position = 0;
  RETURN_IF_ERROR(Catch([&] {
    Formula formula(builder, call);
    position = formula.Finish(definition(formula, call));
  }));
  return position;
}

}  // namespace

bool HasDefinition(const Target& target) { return DefinitionOf(target) != nullptr; }

absl::StatusOr<std::optional<Module>> WithDefinitions(const Module& module) {
  std::optional<ModuleBuilder> builder;
  bool has_defined = false;
  ForEachPlace(module, [&](Place place, const Instruction& instruction) {
    const Definition definition = DefinitionOf(TargetOf(instruction));
    if (!definition) return;
    if (!builder) builder.emplace(module);
    const absl::StatusOr<int32_t> callee = Define(*builder, SiteOf(module, place), definition);
    if (!callee.ok()) return;
    Instruction& call =
        builder->module().computations[place.computation].instructions[place.instruction];
    call.opcode = &OpcodeOf(Op::kCall);
    call.callees = {*callee};
    has_defined = true;
  });
  if (!has_defined) return std::nullopt;
  builder->module().result_names = module.result_names;
  return std::move(*builder).FinishAsStored();
}

absl::Status WhyUndefined(const Site& call) {
  const Target& target = TargetOf(call.instruction);
  const bool is_wrapped_attention = target.work == Work::kCustomPartitioning &&
                                    ReadAttentionCall(call).value_or(std::nullopt).has_value();
  const Definition definition = is_wrapped_attention ? AttentionOf : DefinitionOf(target);
  if (!definition) return absl::OkStatus();
  ModuleBuilder scratch;
  const absl::Status status = Define(scratch, call, definition).status();
  if (!absl::IsUnimplemented(status)) return status;
  return Unsupported("the result depends on ", Quote(call.instruction.attributes.call_target()),
                     ", which xlatool cannot compute here: it is ", MessageOf(status));
}

std::set<std::string_view> NotesOfDefinitions(const Module& original) {
  std::set<std::string_view> notes;
  ForEachPlace(original, [&](Place place, const Instruction&) {
    const auto call = ReadAttentionCall(SiteOf(original, place)).value_or(std::nullopt);
    if (call && !call->note.empty()) notes.insert(call->note);
  });
  return notes;
}

std::optional<Inside> InsideDefinition(const Module& module, const Where& where) {
  bool is_in_loop = false;
  for (const Where* call = where.caller; call; call = call->caller) {
    const Instruction& caller = module.At(call->place);
    if (caller.op() == Op::kCall && HasDefinition(TargetNamed(caller.attributes.call_target())))
      return Inside{*call, StepOf(module.At(where.place)), is_in_loop};
    is_in_loop |= caller.op() == Op::kWhile;
  }
  return std::nullopt;
}

}  // namespace xlatool::library
