// The one table of opcodes and their attributes. It drives the printer, the parser and the checks.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hlo/ir/module.h"

namespace xlatool {

// How an attribute's value is spelled.
enum class Spelling : uint8_t {
  kInteger,
  kFirstInteger,
  kIntegers,
  kBool,
  kFloat,
  kString,
  kWord,
  kEnum,
  kLowerEnum,
  kCallee,
  kCallees,
  kControlPredecessors,
  kLiteral,
  kWindow,
  kDimLabels,
  kPadding,
  kSlice,
  kPairs,
  kSliceSizes,
  kPrecisions,
  kAliasing,
  kShape,
  kShapes,
  kReplicaGroups,
  kSharding,
  kDomain,
  kFrontendAttributes,
  kStatistics,
  kResultAccuracy,
  kSparsity,
  kReplication,
  kOrigin,
  kTriState,
  kComparisonType,
  kChannel,
  kMapDimensions,
  kThread,
};

enum class Shown : uint8_t {
  kIfSet,     // Unless it has the proto's default.
  kIfNotOne,  // 1 is the default, and is stored.
  kAlways,
  kRequired,  // Always, and text must give it.
  kNewer,     // Only as text gave it: jaxlib 0.10.2 does not know it.
};

struct Attribute {
  std::string_view key;    // The name in text, with `/variant` where several share it.
  std::string_view field;  // A path in HloInstructionProto, or the place among the callees.
  Spelling spelling;
  Shown shown = Shown::kIfSet;
  std::string_view prefix = {};  // Of an enum's names, which text leaves out.

  std::string_view name() const { return key.substr(0, key.find('/')); }
};

// How a result shape that text leaves out follows from the operands.
enum class Infer : uint8_t {
  kNever,
  kOperand,
  kElementwise,
  kPred,
  kReal,
  kComplex,
  kSecondOperand,
  kTuple,
  kSort,
  kCallee,
  kToken,
  kId,
  kTupleElement,
  kBroadcast,
  kTranspose,
  kConcatenate,
  kPad,
  kMap,
  kReduce,
  kReduceWindow,
  kConvolution,
  kDot,
  kRaggedDot,
  kGather,
  kScatter,
  kFft,
  kTopK,
  kScan,
  kBatchNorm,
  kGetSize,
  kSetSize,
};

struct Opcode {
  static constexpr int kVariadic = -1;

  std::string_view name;  // Empty in the row that stands for opcodes from a newer XLA.
  int operands;
  Infer infer;
  std::vector<const Attribute*> attributes;  // Its own and then the common ones, in printing order.

  const Attribute* Find(std::string_view attribute_name) const;
  bool is_collective() const;
  bool is_elementwise() const;
};

std::span<const Opcode> AllOpcodes();
std::span<const Attribute> AllAttributes();

// The row with an empty name if there is no such opcode.
const Opcode& OpcodeNamed(std::string_view name);

// What an opcode from before 2019 is called now. For a comparison, also its direction.
struct Renamed {
  std::string_view opcode, direction;
};
Renamed CurrentOpcode(std::string_view name);

// Whether the instruction has as many operands and callees as its opcode takes.
absl::Status CheckCounts(const Instruction& instruction, const Opcode& opcode);

}  // namespace xlatool
