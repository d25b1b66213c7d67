#include "hlo/lowering/one_device.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "core/failure.h"
#include "core/limits.h"
#include "hlo/flow/call_tree.h"
#include "hlo/flow/trips.h"
#include "hlo/ir/launch.h"
#include "hlo/ir/order.h"
#include "hlo/ir/targets.h"
#include "hlo/lowering/block.h"
#include "hlo/lowering/inlined_sources.h"
#include "hlo/lowering/reshard.h"
#include "hlo/lowering/unused_state.h"
#include "hlo/lowering/zeros.h"
#include "hlo/sharding/device_counts.h"
#include "hlo/sharding/propagation.h"
#include "proto/xla/hlo.pb.h"
#include "shape/leaves.h"

namespace xlatool {
namespace {

// With each call spelled out. It keeps the new module within about a gigabyte.
constexpr int64_t kMaxPredictedInstructions = 2'000'000;

// An instruction's result, as the leaves of its shape.
using LocalValue = std::vector<LocalArray>;

// A leaf for which there is no entry is replicated.
const Sharding& ShardingAt(const std::vector<Sharding>& shardings, size_t leaf) {
  static const Sharding kReplicated;
  return leaf < shardings.size() ? shardings[leaf] : kReplicated;
}

Shape LocalShape(Shape shape, const std::vector<Sharding>& shardings) {
  size_t next = 0;
  ForEachLeaf(shape, [&](Shape& leaf, const Index&) {
    const Sharding& sharding = ShardingAt(shardings, next++);
    if (leaf.is_array() && !sharding.dims.empty()) leaf = ShardShape(leaf, sharding);
  });
  return shape;
}

// Whether the compiler removes the instruction, and gives its users its operands.
bool OnlyPassesOn(const Site& site) {
  const Instruction& instruction = site.instruction;
  const Op op = instruction.op();
  if (op == Op::kCopy || op == Op::kConvert || op == Op::kReshape || op == Op::kDomain)
    return site.operand(0).shape == instruction.shape;
  return TargetOf(instruction).work == Target::Work::kSharding;
}

// Returns the branch that a conditional takes if a constant chooses it, as JAX's choice of a
// platform does.
std::optional<size_t> KnownBranch(const Block& block, const Instruction& conditional,
                                  const std::vector<LocalValue>& operands) {
  const auto count = std::ssize(conditional.callees);
  if (conditional.op() != Op::kConditional || count == 0 || std::ssize(operands) != count + 1 ||
      operands[0].size() != 1)
    return std::nullopt;
  const Instruction& choice = block[operands[0][0].position];
  const std::optional<int64_t> number = WholeNumberIn(choice);
  if (!number) return std::nullopt;
  const int64_t branch = choice.shape->shape.type->name == "pred" ? 1 - *number : *number;
  return branch >= 0 && branch < count ? branch : count - 1;
}

Module WithoutComputations(const Module& module) {
  return {.name = module.name,
          .header = module.header,
          .header_attributes = module.header_attributes,
          .text = module.text,
          .text_is_source = module.text_is_source,
          .omissions = module.omissions,
          .storage = module.storage};
}

class DeviceModuleWriter {
 public:
  explicit DeviceModuleWriter(const Module& module)
      : module_(module),
        devices_(ImpliedDevicesToSplitAmong(module)),
        calls_(module),
        limit_(module, kMaxPredictedInstructions),
        out_(WithoutComputations(module)),
        sources_(module, out_) {}

  Module RunOrThrow() && {
    ThrowIfError(limit_.CheckModule());
    std::vector<Sharding> results;
    if (devices_ > 1) {
      propagation_ = ValueOrThrow(Propagation::Run(calls_));
      results = propagation_->ResultShardings();
      if (DevicesToSplitAmong(module_) == 1)
        out_.module().header_attributes.push_back({"num_partitions", Cat(devices_)});
    }
    const int32_t entry = WriteComputation(module_.entry, nullptr, results);
    out_.module().entry = entry;
    // This is how XLA marks an entry that it has partitioned.
    std::string_view& name = out_.module().computations[entry].name;
    name = out_.storage().Keep(Cat(name, "_spmd"));
    RemoveUnusedState(out_.module());
    Module result = ValueOrThrow(std::move(out_).FinishAsStored());
    result.result_names = module_.result_names;
    return result;
  }

 private:
  // One call of a computation of the original, whose instructions go into `block`.
  struct Frame {
    Block& block;
    const Where* caller;
    const std::vector<LocalValue>* arguments;  // Null unless the call is put in line.
    std::vector<LocalValue> values = {};       // By instruction.
    // Where an instruction's result is a tuple that the block has in one piece.
    std::map<int32_t, int32_t> tuples = {};
  };

  Resharder ResharderOf(Block& block) { return {out_, block, devices_}; }

  static int32_t Pack(Block& block, const Instruction& model, const LocalValue& value) {
    Positions leaves;
    for (const LocalArray& array : value) leaves.push_back(array.position);
    return block.Pack(model, model.shape->shape, leaves);
  }

  static LocalValue Unpack(Block& block, int32_t position, const Shape& whole,
                           const std::vector<Sharding>& shardings) {
    const Positions positions = block.Unpack(position);
    LocalValue value;
    for (const Shape* leaf : LeavesOf(whole))
      value.push_back({positions[value.size()], leaf, ShardingAt(shardings, value.size())});
    return value;
  }

  // Returns the new computation, whose results lie as `results` says.
  int32_t WriteComputation(int32_t position, const Where* caller,
                           const std::vector<Sharding>& results) {
    const Computation& computation = module_.computations[position];
    Block block(out_);
    LocalValue root = WriteInstructions(position, {block, caller, nullptr});
    for (size_t i = 0; i < root.size(); ++i)
      root[i] = ResharderOf(block).Reshard(root[i], ShardingAt(results, i));
    const int32_t packed = Pack(block, computation.instructions[computation.root], root);
    return std::move(block).Finish(packed, computation.name);
  }

  LocalValue WriteInstructions(int32_t position, Frame frame) {
    if (frame.caller) ThrowIfError(limit_.Count(*frame.caller, position));
    const Computation& computation = module_.computations[position];
    frame.values.resize(computation.instructions.size());
    for (const int32_t i : ProgramOrder(computation)) {
      frame.values[i] = Write(frame, {{position, i}, frame.caller});
      ThrowUnless(frame.values[i].size() == LeafCount(computation.instructions[i].shape->shape),
                  "the shapes of its tuples do not fit together");
    }
    return std::move(frame.values[computation.root]);
  }

  LocalValue Write(Frame& frame, const Where& where) {
    const Site site = SiteOf(module_, where.place);
    const Instruction& instruction = site.instruction;
    const Op op = instruction.op();
    if (op == Op::kGetTupleElement) return ElementOf(frame, site);
    if (op == Op::kParameter && frame.arguments) {
      ThrowUnless(instruction.parameter_number < std::ssize(*frame.arguments),
                  "a call has too few operands");
      return (*frame.arguments)[instruction.parameter_number];
    }
    std::vector<LocalValue> operands;
    for (const int32_t operand : instruction.operands) operands.push_back(frame.values[operand]);
    if (op == Op::kTuple) return Flattened(operands);
    if (op == Op::kCall)
      return WriteInstructions(instruction.callees[0],
                               {frame.block, calls_.Enter(where), &operands});
    if (const std::optional<size_t> branch = KnownBranch(frame.block, instruction, operands)) {
      const std::vector<LocalValue> argument = {operands[*branch + 1]};
      return WriteInstructions(instruction.callees[*branch],
                               {frame.block, calls_.Enter(where), &argument});
    }
    return WritePartitioned(frame, where, std::move(operands));
  }

  static LocalValue Flattened(const std::vector<LocalValue>& values) {
    LocalValue all;
    for (const LocalValue& value : values) all.insert(all.end(), value.begin(), value.end());
    return all;
  }

  static LocalValue ElementOf(const Frame& frame, const Site& site) {
    const Shape& tuple = site.operand_shape(0);
    const int64_t index = site.instruction.attributes.tuple_index();
    ThrowUnless(tuple.is_tuple() && index >= 0 && index < std::ssize(tuple.children),
                "a tuple lacks an element that is read");
    auto first = frame.values[site.instruction.operands[0]].begin();
    for (int64_t i = 0; i < index; ++i)
      first += static_cast<ptrdiff_t>(LeafCount(tuple.children[i]));
    return {first, first + static_cast<ptrdiff_t>(LeafCount(tuple.children[index]))};
  }

  // Brings the operands to where the instruction needs them, and its results to where they lie.
  LocalValue WritePartitioned(Frame& frame, const Where& where, std::vector<LocalValue> operands) {
    const Op op = module_.At(where.place).op();
    if (!propagation_ || op == Op::kConstant) return WriteLocal(frame, where, operands, {});
    const std::vector<Sharding> shardings = propagation_->ShardingsOf(where);
    if (op == Op::kParameter) return WriteLocal(frame, where, operands, shardings);
    if (const std::optional<LocalArray> rolled = WriteRoll(frame, where, ShardingAt(shardings, 0)))
      return {*rolled};
    const Partitioning plan = propagation_->PartitioningOf(where);
    Resharder resharder = ResharderOf(frame.block);
    size_t leaf = 0;
    for (LocalValue& operand : operands) {
      for (LocalArray& array : operand)
        array = resharder.Reshard(array, ShardingAt(plan.operands, leaf++));
    }
    LocalValue value = WriteLocal(frame, where, operands, plan.results);
    for (size_t i = 0; i < value.size(); ++i) {
      value[i].is_constant = propagation_->IsConstant(where);
      value[i] = resharder.Reduce(value[i], plan.partial, ShardingAt(shardings, i));
    }
    return value;
  }

  // XLA knows a roll by its form: it joins two slices of one array into the same shape.
  std::optional<LocalArray> WriteRoll(Frame& frame, const Where& where, const Sharding& result) {
    const Site site = SiteOf(module_, where.place);
    if (site.instruction.op() != Op::kConcatenate || site.instruction.operands.size() != 2)
      return std::nullopt;
    const Instruction &end = site.operand(0), &start = site.operand(1);
    if (end.op() != Op::kSlice || start.op() != Op::kSlice || end.operands != start.operands)
      return std::nullopt;
    const LocalValue& source = frame.values[end.operands[0]];
    const Index& dims = site.instruction.shape->shape.dims;
    const Index along = site.instruction.attributes.dimensions();
    if (source.size() != 1 || source[0].whole->dims != dims || along.size() != 1)
      return std::nullopt;
    const auto dim = static_cast<size_t>(along[0]);
    if (dim >= dims.size() || site.operand_shape(0).dims.size() != dims.size() ||
        PieceCount(source[0].sharding.AxesOf(dim)) == 1)
      return std::nullopt;
    const int64_t shift = site.operand_shape(0).dims[dim];
    Instruction model = site.instruction;
    model.metadata = sources_.MetadataOf(where);
    Resharder resharder = ResharderOf(frame.block);
    const int64_t shorter_shift = std::clamp<int64_t>(dims[dim] - shift, 0, shift);
    return resharder.Reshard(resharder.Roll(source[0], dim, shorter_shift, model, end.attributes),
                             result);
  }

  // Writes the instruction itself, whose results have these shardings.
  LocalValue WriteLocal(Frame& frame, const Where& where, const std::vector<LocalValue>& operands,
                        const std::vector<Sharding>& results) {
    const Site site = SiteOf(module_, where.place);
    const Shape& whole = site.instruction.shape->shape;
    if (OnlyPassesOn(site)) {
      LocalValue value = Flattened(operands);
      const std::vector<const Shape*> leaves = LeavesOf(whole);
      value.resize(std::min(value.size(), leaves.size()));
      for (size_t i = 0; i < value.size(); ++i)
        value[i] = {value[i].position, leaves[i], ShardingAt(results, i)};
      if (value.size() == leaves.size()) return value;
    }
    Instruction local = site.instruction;
    local.control_predecessors.clear();
    local.metadata = sources_.MetadataOf(where);
    if (!results.empty()) local.shape = out_.storage().Share(LocalShape(whole, results));
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto tuple = frame.tuples.find(local.operands[i]);
      const bool continues = local.opcode->continues() && tuple != frame.tuples.end();
      local.operands[i] =
          continues ? tuple->second : Pack(frame.block, site.operand(i), operands[i]);
    }
    WriteCallees(where, results, local);
    const std::optional<int32_t> simpler = WithoutZeros(frame.block, out_.module(), local);
    const int32_t position = simpler ? *simpler : frame.block.Add(local);
    if (whole.is_tuple()) frame.tuples[where.place.instruction] = position;
    return Unpack(frame.block, position, whole, results);
  }

  void WriteCallees(const Where& where, const std::vector<Sharding>& results, Instruction& local) {
    const std::vector<Sharding> replicated;
    for (size_t i = 0; i < local.callees.size(); ++i) {
      int32_t& callee = local.callees[i];
      if (local.op() == Op::kWhile && i == kCondition) {
        callee = WriteComputation(callee, calls_.Enter(where), replicated);
      } else if (local.op() == Op::kWhile || local.op() == Op::kConditional) {
        callee = WriteComputation(callee, calls_.Enter(where), results);
      } else {
        callee = CopyOf(callee, 0);
      }
    }
  }

  // Takes over a computation that is applied to elements, such as a reduction's, as it is.
  int32_t CopyOf(int32_t position, int depth) {
    if (const auto known = copies_.find(position); known != copies_.end()) return known->second;
    ThrowUnless(depth < kMaxNesting, "its computations are nested too deeply");
    Computation copy = module_.computations[position];
    for (Instruction& instruction : copy.instructions) {
      for (int32_t& callee : instruction.callees) callee = CopyOf(callee, depth + 1);
    }
    std::vector<Computation>& computations = out_.module().computations;
    computations.push_back(std::move(copy));
    return copies_[position] = static_cast<int32_t>(computations.size() - 1);
  }

  const Module& module_;
  const int64_t devices_;
  CallTree calls_;
  CallLimit limit_;
  std::optional<Propagation> propagation_;  // Unset if there is nothing to split.
  ModuleBuilder out_;
  InlinedSources sources_;
  std::map<int32_t, int32_t> copies_;
};

}  // namespace

absl::StatusOr<Module> ModuleForOneDevice(const Module& module) {
  Module result;
  RETURN_IF_ERROR(Catch([&] { result = DeviceModuleWriter(module).RunOrThrow(); }));
  return result;
}

}  // namespace xlatool
