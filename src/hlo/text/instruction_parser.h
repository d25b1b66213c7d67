// Reads the bodies of computations.

#pragma once

#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include "core/name_map.h"
#include "core/recent.h"
#include "core/scanner.h"
#include "hlo/ir/builder.h"
#include "hlo/text/parser.h"
#include "hlo/text/spellings.h"
#include "literal/literal.h"

namespace xlatool {

using NameTable = NameMap<int32_t>;

// A parameter in the signature of a computation.
struct StatedParameter {
  std::string_view name;
  const SharedShape* shape;
};

// Its methods are in instruction_parser.cc, attribute_parser.cc, async_parser.cc and
// excerpt_parser.cc.
class InstructionParser {
 public:
  InstructionParser(Scanner& in, ParseLog& log, ModuleBuilder& builder,
                    const NameTable& computations)
      : in_(in),
        log_(log),
        builder_(builder),
        storage_(builder.storage()),
        computations_(computations) {}

  // Reads `{ instructions }` and any thread after it. Returns the new computation's position.
  int32_t ReadBody(std::string_view name, std::span<const StatedParameter> parameters = {});

  // Reads instructions that stand in no computation. Operands that they do not define become
  // parameters, if their shapes are given.
  void ReadLooseInstructions();

  // Null after a failure.
  const SharedShape* ReadSharedShape();

  // Allows upgrades that would change the meaning of newer text.
  bool from_2017 = false;
  bool has_header = false;
  Completeness completeness = Completeness::kAsItLooks;

  // Skips lines that stand for what is left out, and notes that.
  void SkipGap();
  int64_t gap_count() const { return gap_count_; }
  // Where a computation of this name was called and got a stand-in.
  std::optional<size_t> UseBeforeDefinition(std::string_view name) const;

 private:
  struct Scope {
    ComputationBuilder computation;
    NameTable names;
    bool invents_parameters = false;
  };

  // An instruction while it is being read.
  struct Draft {
    Instruction instruction;
    size_t opcode_offset = 0;
    size_t attributes_end = 0;  // Of the last one other than the metadata.
    xla::HloInstructionProto* proto = nullptr;
    bool uses_proto = false;
    absl::InlinedVector<const AttributeSyntax*, 8> given;
    std::string unknown;
    std::vector<std::string_view> missing_callees;

    Op op() const { return instruction.op(); }
    bool WasGiven(const AttributeSyntax& attribute) const {
      return std::ranges::count(given, &attribute) > 0;
    }
    xla::HloInstructionProto& Proto() {
      if (!std::exchange(uses_proto, true)) proto->Clear();
      return *proto;
    }
  };

  // All that most attributes follow from: the opcode, the shape, that of a comparison's operand,
  // the count of operands, and the text before the metadata.
  using Likeness =
      std::tuple<const Opcode*, const SharedShape*, const SharedShape*, size_t, absl::string_view>;

  void ReadInstructions(Scope& scope, bool braced);
  // Reads all that follows `name =`. One that is an operand has no name and no attributes.
  int32_t ReadDefinition(Scope& scope, std::string_view name);
  // Returns the wrapped opcode if this is an async instruction's short form.
  const Opcode* ReadOpcode(Draft& draft);
  const Opcode* ResolveOtherOpcode(std::string_view word, Draft& draft);
  void ReadConstantValue(Draft& draft);
  void SetLiteral(const Literal& value, Draft& draft);
  void ReadArguments(Scope& scope, Draft& draft);
  int32_t ReadOperand(Scope& scope);
  int32_t FindOperand(Scope& scope, const SharedShape* shape);
  int32_t AddTupleElement(Scope& scope, int32_t tuple);

  int32_t Finish(Scope& scope, Draft& draft);
  void CheckIsComplete(const Draft& draft);
  void FillAttributes(const Site& site, Draft& draft);
  void SettleShape(const Site& site, Draft& draft);
  void SetImpliedShape(const Shape& shape, Draft& draft);
  void FitAttributesToShape(Draft& draft);
  void StoreAttributes(Draft& draft);

  std::optional<Likeness> LikenessOf(const Scope& scope, const Instruction& instruction) const;
  bool RecallAttributes(const Likeness& likeness, Instruction& instruction);
  void RememberAttributes(const Likeness& likeness, const Site& site, size_t end);
  void ReadMetadataValue(Instruction& instruction);
  void ReadAttributes(Scope& scope, Draft& draft, Draft* wrapped);
  void ReadOneAttribute(Scope& scope, Draft& draft, std::string_view name, size_t start);
  void ReadUnknownAttribute(Draft& draft, std::string_view name);
  void NoteUnknown(const std::string& what, const std::string& suggestion);
  void ReadControlPredecessors(Scope& scope, Draft& draft);
  void ReadCallees(const AttributeSyntax& attribute, Draft& draft);
  int32_t ReadCallee(Draft& draft);

  bool AtEndOfBody(bool braced);
  bool MayLackOperands(const Scope& scope) const;
  bool MayLackCallees() const;
  int32_t NoteMissingCallee(std::string_view name, size_t offset, Draft& draft);
  void AddMissingCallees(const Site& site, Draft& draft);
  void NumberLooseParameters(Scope& scope);
  void FillGaps(Scope& scope, std::span<const StatedParameter> parameters);

  Scope StartWrapper(const Draft& start, Draft& wrapped);
  void ShareWithWrapped(const Scope& scope, Draft& step, const Opcode* wrapped);

  Scanner& in_;
  ParseLog& log_;
  ModuleBuilder& builder_;
  ModuleStorage& storage_;
  const NameTable& computations_;
  NameMap<const SharedShape*> shapes_by_text_;
  absl::flat_hash_map<std::pair<const SharedShape*, absl::string_view>, Bytes> scalars_;
  Recent<Likeness, Attributes> recent_attributes_;
  Recent<absl::string_view, std::string_view> recent_metadata_;
  // Reused, since making one costs more than reading most instructions. One for each depth.
  std::deque<xla::HloInstructionProto> protos_;
  size_t protos_in_use_ = 0;
  std::string scratch_;
  int64_t gap_count_ = 0;
  NameMap<size_t> missing_callees_;  // With the offset of the first call.
  NameTable stand_ins_;
};

// Stands among a draft's callees for one that text has not given yet.
inline constexpr int32_t kNoCallee = -1;
// From this one down, they stand for the entries of Draft::missing_callees.
inline constexpr int32_t kFirstMissingCallee = -2;

inline constexpr std::string_view kExcerptAdvice = "\nif this is an excerpt, give --allow-loss";

// "; did you mean ...?"
std::string NearestName(std::string_view name, const NameTable& table);

}  // namespace xlatool
