#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "core/name_map.h"
#include "core/scanner.h"
#include "hlo/text/attributes.h"
#include "hlo/text/parser.h"
#include "literal/literal.h"

namespace xlatool {

using NameTable = NameMap<int32_t>;

// The same types and sizes, whatever the layouts and whichever sizes are dynamic.
bool AreCompatible(const Shape& a, const Shape& b);

// Reads the bodies of computations into a module.
class InstructionParser {
 public:
  InstructionParser(Scanner& in, ParseLog& log, Module& module, const NameTable& computations)
      : in_(in), log_(log), module_(module), computations_(computations) {}

  // Reads `{ instructions }` and any thread after it. Returns the new computation's position.
  int32_t ReadBody(std::string_view name);

  // Reads instructions that stand in no computation. Operands that they do not define become
  // parameters, if their shapes are given.
  void ReadLooseInstructions();

  // Null after a failure.
  const SharedShape* ReadSharedShape();

  // Allows upgrades that would change the meaning of newer text.
  bool from_2017 = false;

 private:
  struct Scope {
    Computation computation;
    NameTable names;
    bool invents_parameters = false;
    int64_t invented = 0;
  };

  // An instruction while it is being read.
  struct Draft {
    Instruction instruction;
    const Opcode* opcode = nullptr;
    xla::HloInstructionProto* proto = nullptr;
    bool uses_proto = false;
    absl::InlinedVector<const Attribute*, 8> given;
    std::string unknown;

    xla::HloInstructionProto& Proto() {
      if (!std::exchange(uses_proto, true)) proto->Clear();
      return *proto;
    }
  };

  void ReadInstructions(Scope& scope, bool braced);
  int32_t AddComputation(Scope& scope, std::string_view name);
  // Reads all that follows `name =`. One that is an operand has no name and no attributes.
  int32_t ReadDefinition(Scope& scope, std::string_view name);
  // Returns the wrapped opcode if this is an async instruction's short form.
  const Opcode* ReadOpcode(Draft& draft);
  void ReadConstantValue(Draft& draft);
  void ReadArguments(Scope& scope, Draft& draft);
  int32_t ReadOperand(Scope& scope);
  int32_t FindOperand(Scope& scope, const SharedShape* shape);
  int32_t AddTupleElement(Scope& scope, int32_t tuple);
  void ReadAttributes(Scope& scope, Draft& draft, Draft* wrapped);
  void ReadOneAttribute(Scope& scope, Draft& draft, std::string_view name, size_t start);
  void ReadCallees(const Attribute& attribute, Draft& draft);
  void SetLiteral(const Literal& value, Draft& draft);
  Scope StartWrapper(const Draft& start, Draft& wrapped, size_t offset);
  void ShareWithWrapped(const Scope& scope, Draft& draft, const Opcode* wrapped, size_t offset);
  int32_t Finish(Scope& scope, Draft& draft, size_t offset);

  Scanner& in_;
  ParseLog& log_;
  Module& module_;
  const NameTable& computations_;
  NameMap<const SharedShape*> shapes_by_text_;
  absl::flat_hash_map<std::pair<const SharedShape*, absl::string_view>, Bytes> scalars_;
  // Reused, since making one costs more than reading most instructions. One for each depth.
  std::deque<xla::HloInstructionProto> protos_;
  size_t protos_in_use_ = 0;
  std::string scratch_;
};

}  // namespace xlatool
