#include "hlo/compare/fingerprint.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "core/number_text.h"
#include "hlo/compare/stable_config.h"
#include "hlo/ir/async.h"
#include "hlo/ir/order.h"
#include "hlo/ir/uses.h"
#include "hlo/text/header.h"
#include "hlo/text/spellings.h"
#include "hlo/text/syntax.h"
#include "literal/compare.h"
#include "literal/proto.h"
#include "report/json.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// Collects the pieces of one hash after another in the same buffer.
class Mixer {
 public:
  Mixer& Add(Hash128 hash) {
    AppendRaw(bytes_, hash);
    return *this;
  }
  Mixer& Add(uint64_t number) {
    AppendRaw(bytes_, number);
    return *this;
  }
  Mixer& Add(std::string_view text) {
    bytes_ += text;
    return Add(text.size());
  }
  Hash128 Take() {
    const Hash128 hash = HashBytes(bytes_);
    bytes_.clear();
    return hash;
  }

 private:
  std::string bytes_;
};

// A sum does not depend on the order of its terms.
void AddToSet(Hash128& set, Hash128 member) {
  set = {set.high + member.high, set.low + member.low};
}

Json WithSortedKeys(const Json& json) {
  if (json.As<Json::Array>()) {
    Json::Array items;
    for (const Json& item : json.items()) items.push_back(WithSortedKeys(item));
    return items;
  }
  if (!json.As<Json::Object>()) return json;
  Json::Object members;
  for (const auto& [key, value] : *json.As<Json::Object>())
    members.emplace_back(key, WithSortedKeys(value));
  std::stable_sort(members.begin(), members.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  return members;
}

void SortKeysIfJson(std::string& text) {
  if (!Trim(text).starts_with('{')) return;
  if (const absl::StatusOr<Json> json = ParseJson(MemoryBytes(text)); json.ok())
    text = WithSortedKeys(*json).ToString();
}

// XLA's parser copies the annotations of each async step onto the instruction that the step wraps,
// and a proto has them only on the step. So they count only there.
using AsyncSteps = absl::flat_hash_map<const Instruction*, std::vector<Attributes>>;

AsyncSteps StepsByWrappedInstruction(const Module& module) {
  AsyncSteps steps;
  if (!module.inventory.Has(Op::kAsyncStart)) return steps;
  ForEachPlace(module, [&](Place place, const Instruction& step) {
    const Instruction* start = StartOf(module.computations[place.computation], step);
    if (!start) return;
    const Computation& wrapper = module.computations[start->callees[0]];
    steps[&wrapper.instructions[wrapper.root]].push_back(step.attributes);
  });
  return steps;
}

absl::Status DropWhatStepsState(const std::vector<Attributes>& steps,
                                xla::HloInstructionProto& wrapped) {
  for (const Attributes attributes : steps) {
    xla::HloInstructionProto step;
    RETURN_IF_ERROR(attributes.ToProto(step));
    if (!step.backend_config().empty()) wrapped.clear_backend_config();
    if (!step.frontend_attributes().map().empty()) wrapped.clear_frontend_attributes();
    if (!step.statistics_viz().statistics().empty()) wrapped.clear_statistics_viz();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> AttributeText(const Site& site, const AsyncSteps& async_steps) {
  xla::HloInstructionProto proto;
  RETURN_IF_ERROR(LoadAttributes(site.instruction, proto));
  if (const auto steps = async_steps.find(&site.instruction); steps != async_steps.end())
    RETURN_IF_ERROR(DropWhatStepsState(steps->second, proto));
  if (proto.channel_id() == Attributes::kChannelZero) proto.clear_channel_id();
  for (auto& entry : *proto.mutable_frontend_attributes()->mutable_map())
    SortKeysIfJson(entry.second);
  std::string text;
  for (const AttributeList list : {OwnAttributes(site.instruction.op()), CommonAttributes()}) {
    for (const AttributeSyntax* attribute : list) {
      // An origin only names an earlier instruction, and names do not count.
      if (!attribute->field.empty() && attribute->id != Attr::kOrigin)
        AppendAttribute(text, *attribute, site, proto, false);
    }
  }
  if (proto.has_dynamic_root()) text += kDynamicRootText;
  for (const std::string_view unknown : Split(site.instruction.unknown_attributes, ',')) {
    if (!unknown.empty() && !unknown.starts_with(" is_stable=true") &&
        !unknown.starts_with(" has_dynamic_root="))
      Append(text, ",", unknown);
  }
  SortKeysIfJson(*proto.mutable_backend_config());
  proto.set_backend_config(StableConfig(proto.custom_call_target(), proto.backend_config()));
  if (!proto.backend_config().empty())
    AppendJsonOrQuoted(text += ", backend_config=", proto.backend_config());
  return text;
}

class Fingerprinter {
 public:
  explicit Fingerprinter(const Module& module)
      : module_(module), async_steps_(StepsByWrappedInstruction(module)) {}

  absl::StatusOr<Fingerprint> Run() {
    const size_t count = module_.computations.size();
    result_.computations.resize(count);
    const std::vector<bool> fused = FusedComputations(module_);
    const std::vector<std::vector<Place>> callers = CallersOf(module_);
    const AsyncWrappers wrappers(module_);
    Hash128 uncalled;
    for (const int32_t position : CalleesFirst(module_)) {
      // Text can leave out a computation that only wraps an async instruction, and its order too.
      const bool has_order =
          module_.is_scheduled && !fused[position] && !wrappers.IsHidden(position);
      RETURN_IF_ERROR(AddComputation(module_.computations[position], has_order,
                                     result_.computations[position]));
      if (!callers[position].empty() || position == module_.entry) continue;
      result_.uncalled.push_back(position);
      AddToSet(uncalled, result_.computations[position].whole);
    }
    ASSIGN_OR_RETURN(result_.header, ProgramAttributes(module_));
    result_.whole = mixer_.Add(result_.computations[module_.entry].whole)
                        .Add(uncalled)
                        .Add(Join(result_.header, "\n"))
                        .Take();
    return std::move(result_);
  }

 private:
  absl::Status AddComputation(const Computation& computation, bool scheduled,
                              ComputationFingerprint& print) {
    print.order = PostOrder(computation);
    print.own.resize(print.order.size());
    print.upstream.resize(print.order.size());
    for (const int32_t position : print.order) {
      const Instruction& instruction = computation.instructions[position];
      ASSIGN_OR_RETURN(print.own[position], OwnHash({module_, computation, instruction}));
      Hash128 controls;
      for (const int32_t other : instruction.control_predecessors)
        AddToSet(controls, print.upstream[other]);
      mixer_.Add(print.own[position]).Add(controls);
      for (const int32_t operand : instruction.operands) mixer_.Add(print.upstream[operand]);
      for (const int32_t callee : PrintedCallees(instruction))
        mixer_.Add(result_.computations[callee].whole);
      print.upstream[position] = mixer_.Take();
    }
    // Hashing the users as well as the operands tells one shared instruction from two equal ones.
    const std::vector<Hash128> both_ways =
        DownstreamHashes(computation, print.order, print.upstream);
    for (const Hash128 hash : both_ways) AddToSet(print.structure, hash);
    if (scheduled) {
      for (const int32_t position : computation.schedule.value_or(print.order))
        mixer_.Add(both_ways[position]);
    }
    print.whole = mixer_.Add(print.structure).Add(computation.execution_thread).Take();
    return absl::OkStatus();
  }

  // A constant loses its packing, as in s4[7]{0:E(4)}, when XLA or this tool reads it from text.
  static std::string ComparedShape(const Instruction& instruction) {
    if (instruction.op() != Op::kConstant) return std::string(instruction.shape->text);
    Shape shape = instruction.shape->shape;
    if (shape.layout) shape.layout->element_bits = 0;
    return ShapeTextWithLayout(shape);
  }

  // Many instructions share their attributes or a small value, so the hashes of those are cached.
  absl::StatusOr<Hash128> OwnHash(const Site& site) {
    const Instruction& instruction = site.instruction;
    const SharedShape* const context =
        instruction.operands.empty() ? nullptr
                                     : site.computation.instructions[instruction.operands[0]].shape;
    const Instruction* const if_wrapped =
        async_steps_.contains(&instruction) ? &instruction : nullptr;
    const auto [kind, is_new] = kinds_.try_emplace({instruction.opcode, instruction.attributes,
                                                    instruction.unknown_attributes,
                                                    instruction.shape, context, if_wrapped});
    if (is_new) {
      ASSIGN_OR_RETURN(const std::string attributes, AttributeText(site, async_steps_));
      kind->second = mixer_.Add(instruction.opcode->name)
                         .Add(ComparedShape(instruction))
                         .Add(attributes)
                         .Take();
    }
    ASSIGN_OR_RETURN(const Hash128 value, ValueHash(instruction.literal));
    return mixer_.Add(kind->second)
        .Add(value)
        .Add(instruction.parameter_number)
        .Add(instruction.operands.size())
        .Take();
  }

  absl::StatusOr<Hash128> ValueHash(const Bytes& proto) {
    if (proto.empty()) return Hash128();
    ASSIGN_OR_RETURN(const std::string key,
                     proto.Slice(0, proto.size() < kKiB ? kKiB : 0).ReadAll());
    if (const auto known = values_.find(key); known != values_.end() && !key.empty())
      return known->second;
    ASSIGN_OR_RETURN(const Literal value, ReadLiteralProto(proto));
    Hasher hasher;
    absl::Status status;
    ForEachArray(value, [&](const Literal& array, const Index&) {
      status.Update(HashValues(array, hasher, Zeros::kSigned));
    });
    RETURN_IF_ERROR(status);
    return values_[key] = hasher.Finish();
  }

  const Module& module_;
  const AsyncSteps async_steps_;
  Fingerprint result_;
  Mixer mixer_;
  absl::flat_hash_map<std::tuple<const Opcode*, Attributes, std::string_view, const SharedShape*,
                                 const SharedShape*, const Instruction*>,
                      Hash128>
      kinds_;
  absl::flat_hash_map<std::string, Hash128> values_;
};

}  // namespace

absl::StatusOr<Fingerprint> TakeFingerprint(const Module& module) {
  return Fingerprinter(module).Run();
}

std::vector<Hash128> DownstreamHashes(const Computation& computation,
                                      const std::vector<int32_t>& order,
                                      const std::vector<Hash128>& start) {
  // Until the loop reaches an instruction, its entry is the hash of the set of its uses so far.
  std::vector<Hash128> hashes(order.size());
  Mixer mixer;
  for (auto position = order.rbegin(); position != order.rend(); ++position) {
    const Hash128 hash = hashes[*position] = mixer.Add(start[*position])
                                                 .Add(hashes[*position])
                                                 .Add(uint64_t{*position == computation.root})
                                                 .Take();
    const Instruction& instruction = computation.instructions[*position];
    for (size_t i = 0; i < instruction.operands.size(); ++i)
      AddToSet(hashes[instruction.operands[i]], mixer.Add(hash).Add(i).Take());
    for (const int32_t other : instruction.control_predecessors) AddToSet(hashes[other], hash);
  }
  return hashes;
}

absl::StatusOr<std::vector<std::string>> ComparedAttributes(const Module& module,
                                                            const Computation& computation,
                                                            const Instruction& instruction) {
  const bool may_be_wrapped = &instruction == &computation.instructions[computation.root] &&
                              computation.instructions.size() == computation.parameters.size() + 1;
  const AsyncSteps steps = may_be_wrapped ? StepsByWrappedInstruction(module) : AsyncSteps();
  ASSIGN_OR_RETURN(const std::string text,
                   AttributeText({module, computation, instruction}, steps));
  std::vector<std::string> attributes;
  for (Scanner in(text); in.Accept(',');) {
    const size_t start = in.Offset();
    SkipValue(in);
    attributes.emplace_back(text, start, in.position() - start);
  }
  return attributes;
}

}  // namespace xlatool
