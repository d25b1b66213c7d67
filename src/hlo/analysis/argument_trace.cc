#include "hlo/analysis/argument_trace.h"

#include <algorithm>
#include <array>

#include "message/fields.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {
namespace {

// A trace that looks at more values than this gives up.
constexpr size_t kMostValues = 4096;

constexpr auto kMoveFirstOperand = std::to_array<std::string_view>(
    {"add-dependency", "bitcast", "bitcast-convert", "broadcast", "convert", "copy", "copy-done",
     "copy-start", "domain", "dynamic-slice", "opt-barrier", "pad", "reshape", "reverse", "slice",
     "transpose"});
// Result element i, or the only result, is made of operand i.
constexpr auto kMoveEachOperand = std::to_array<std::string_view>(
    {"all-gather", "all-gather-start", "all-to-all", "collective-broadcast", "collective-permute",
     "collective-permute-start"});
constexpr auto kMarkerTargets = std::to_array<std::string_view>(
    {"MoveToDevice", "MoveToHost", "SPMDFullToShardShape", "SPMDShardToFullShape", "Sharding",
     "annotate_device_placement", "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape"});

bool IsMarker(const Instruction& instruction) {
  const std::string_view target =
      FindField(instruction.attributes, xla::HloInstructionProto::kCustomCallTargetFieldNumber)
          .payload;
  return instruction.opcode == "custom-call" && std::ranges::count(kMarkerTargets, target) > 0;
}

// A search backwards from one value, through everything that it may be made of.
class Search {
 public:
  Search(const Module& module, const std::vector<std::vector<Place>>& callers)
      : module_(module), callers_(callers) {}

  // Empty if any part of the value is computed.
  std::set<int64_t> From(Place place, const Index& path) {
    Visit(place, path);
    while (!pending_.empty()) {
      const auto [at, within] = std::move(pending_.back());
      pending_.pop_back();
      if (seen_.size() > kMostValues || !Follow(at, within)) return {};
    }
    return std::move(arguments_);
  }

 private:
  void Visit(Place place, const Index& path) {
    if (seen_.emplace(place, path).second) pending_.emplace_back(place, path);
  }

  bool VisitOperand(Place user, int64_t number, const Index& path) {
    const Positions& operands = module_.At(user).operands;
    if (number < 0 || number >= std::ssize(operands)) return false;
    Visit({user.computation, operands[number]}, path);
    return true;
  }

  void VisitRoot(int32_t callee, const Index& path) {
    Visit({callee, module_.computations[callee].root}, path);
  }

  // The element that `path` starts with is that operand.
  bool VisitElement(Place place, const Index& path) {
    if (path.empty()) return VisitOperand(place, 0, path);
    return VisitOperand(place, path[0], {path.begin() + 1, path.end()});
  }

  bool FollowParameter(Place place, const Index& path) {
    const int64_t number = module_.At(place).parameter_number;
    if (place.computation == module_.entry) arguments_.insert(number);
    return std::ranges::all_of(callers_[place.computation], [&](Place at) {
      const Instruction& caller = module_.At(at);
      if (caller.opcode == "while") VisitRoot(caller.callees[0], path);
      if (caller.opcode != "conditional") return VisitOperand(at, number, path);
      const int64_t branch =
          std::ranges::find(caller.callees, place.computation) - caller.callees.begin();
      return VisitOperand(at, branch + 1, path);
    });
  }

  // False if the value is computed.
  bool Follow(Place place, Index path) {
    const Instruction& instruction = module_.At(place);
    const std::string_view opcode = instruction.opcode;
    if (opcode == "constant") return true;  // Such as the zeros that a loop fills in.
    if (opcode == "parameter") return FollowParameter(place, path);
    if (opcode == "get-tuple-element") {
      path.insert(path.begin(), TupleIndex(instruction));
      return VisitOperand(place, 0, path);
    }
    if (opcode == "tuple" || IsMarker(instruction) ||
        std::ranges::count(kMoveEachOperand, opcode) > 0)
      return VisitElement(place, path);
    if (opcode == "while" || opcode == "call" || opcode == "fusion" || opcode == "async-start") {
      VisitRoot(instruction.callees[0], path);
      return opcode != "while" || VisitOperand(place, 0, path);
    }
    if (opcode == "conditional") {
      for (const int32_t branch : instruction.callees) VisitRoot(branch, path);
      return true;
    }
    if (opcode == "dynamic-update-slice")
      return VisitOperand(place, 0, {}) && VisitOperand(place, 1, {});
    if (opcode == "concatenate") {
      for (const int32_t operand : instruction.operands) Visit({place.computation, operand}, {});
      return true;
    }
    // The later steps of an async operation hand `path` to the first, as a place in its result.
    const bool continues = opcode == "async-update" || opcode.ends_with("-done");
    return (continues || std::ranges::count(kMoveFirstOperand, opcode) > 0) &&
           VisitOperand(place, 0, path);
  }

  const Module& module_;
  const std::vector<std::vector<Place>>& callers_;
  std::set<std::pair<Place, Index>> seen_;
  std::vector<std::pair<Place, Index>> pending_;
  std::set<int64_t> arguments_;
};

}  // namespace

ArgumentTracer::ArgumentTracer(const Module& module)
    : module_(module), callers_(module.computations.size()) {
  ForEachPlace(module, [&](Place place, const Instruction& instruction) {
    for (const int32_t callee : CountedCallees(instruction)) callers_[callee].push_back(place);
  });
}

std::set<int64_t> ArgumentTracer::ArgumentsMovedBy(Place place) const {
  std::set<int64_t> arguments;
  for (const int32_t operand : module_.At(place).operands) {
    const Place from{place.computation, operand};
    ForEachLeaf(module_.At(from).shape->shape, [&](const Shape& leaf, const Index& path) {
      if (leaf.is_array()) arguments.merge(Search(module_, callers_).From(from, path));
    });
  }
  return arguments;
}

}  // namespace xlatool
