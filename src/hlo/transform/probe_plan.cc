#include "hlo/transform/probe_plan.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/failure.h"
#include "hlo/flow/trips.h"
#include "hlo/flow/value_tracer.h"
#include "hlo/ir/launch.h"
#include "hlo/ir/order.h"
#include "hlo/ir/targets.h"
#include "hlo/ir/uses.h"
#include "literal/proto.h"
#include "literal/stats.h"
#include "proto/xla/hlo.pb.h"
#include "shape/size.h"

namespace xlatool::probing {
namespace {

constexpr int64_t kMostProbedInstructions = 2'000'000;

constexpr unsigned kOnlyMoves =
    ValueTracer::kAnyMovement & ~(ValueTracer::kAllPaths | ValueTracer::kConversions);

// These give a finite result for finite real operands.
constexpr std::array kBoundedOps = {Op::kAbs,
                                    Op::kAsinh,
                                    Op::kAtan2,
                                    Op::kCbrt,
                                    Op::kCeil,
                                    Op::kClamp,
                                    Op::kComplex,
                                    Op::kCopy,
                                    Op::kErf,
                                    Op::kFloor,
                                    Op::kImag,
                                    Op::kLogistic,
                                    Op::kMaximum,
                                    Op::kMinimum,
                                    Op::kNegate,
                                    Op::kReal,
                                    Op::kSelect,
                                    Op::kSign,
                                    Op::kTanh,
                                    Op::kRoundNearestAfz,
                                    Op::kRoundNearestEven};
// These compute with their operands, and are not elementwise.
constexpr std::array kArithmeticOps = {Op::kBatchNormGrad,
                                       Op::kBatchNormInference,
                                       Op::kBatchNormTraining,
                                       Op::kCholesky,
                                       Op::kConvolution,
                                       Op::kDot,
                                       Op::kFft,
                                       Op::kRaggedDot,
                                       Op::kScaledDot,
                                       Op::kTriangularSolve};
// These combine elements with a computation, which may only pick among them.
constexpr std::array kCombiningOps = {Op::kAllReduce,    Op::kReduce,  Op::kReduceScatter,
                                      Op::kReduceWindow, Op::kScatter, Op::kSelectAndScatter};
// These put the elements of several operands side by side.
constexpr std::array kPlacingOps = {Op::kConcatenate, Op::kDynamicUpdateSlice, Op::kPad,
                                    Op::kScatter, Op::kSelect};

bool IsAmong(std::span<const Op> ops, Op op) { return std::ranges::count(ops, op) > 0; }

bool CanOverflow(const ElementType& from, const ElementType& to) {
  constexpr int kHalfBits = 16;
  if (from.is_inexact()) return &from != &to && to.bits <= from.bits;
  return from.bits > 1 && to.bits <= kHalfBits;
}

bool CanGiveBirth(const Site& site) {
  const Instruction& instruction = site.instruction;
  const Op op = instruction.op();
  if (op == Op::kConvert)
    return CanOverflow(*site.operand_shape(0).type, *instruction.shape->shape.type);
  if (instruction.opcode->Is(Opcode::kElementwise))
    return !IsAmong(kBoundedOps, op) || site.operand_shape(0).type->is_complex();
  if (op == Op::kCustomCall) {
    const Target& target = TargetOf(instruction);
    return !target.only_moves_data() && !target.is_free();
  }
  if (!IsAmong(kCombiningOps, op)) return IsAmong(kArithmeticOps, op);
  const Computation& combiner = site.module.computations[instruction.callees.back()];
  return std::ranges::any_of(combiner.instructions, [&](const Instruction& step) {
    return step.shape->shape.type->is_inexact() && CanGiveBirth({site.module, combiner, step});
  });
}

// Whether its values are worth a row of their own, although none can be born there.
bool ComputesValues(const Instruction& instruction) {
  const Op op = instruction.op();
  return (instruction.opcode->Is(Opcode::kElementwise) && op != Op::kCopy) ||
         IsAmong(kCombiningOps, op) || op == Op::kGather;
}

bool CanBeProbed(const Shape& shape) {
  const bool is_on_host = shape.layout && shape.layout->memory_space == kHostSpace;
  return shape.is_array() && shape.type->is_inexact() && !shape.is_dynamic() &&
         Product(shape.dims) > 0 && !is_on_host;
}

class Planner {
 public:
  explicit Planner(CallTree& calls) : calls_(calls), module_(calls.module()) {}

  ProbePlan Plan() && {
    AddArguments();
    AddComputation(module_.entry, nullptr);
    AddResults();
    return std::move(plan_);
  }

 private:
  struct Specials {
    bool has_nan = false, has_infinity = false;
  };

  void AddArguments() {
    const Computation& entry = module_.entry_computation();
    const Uses uses(entry);
    size_t leaf = 0;
    for (const int32_t position : entry.parameters) {
      const bool is_used = !uses.Of(position).empty() || position == entry.root;
      ForEachLeaf(entry.instructions[position].shape->shape, [&](const Shape& shape,
                                                                 const Index& path) {
        if (is_used && CanBeProbed(shape))
          plan_.probes.push_back({Probe::Role::kArgument, {{module_.entry, position}}, path, leaf});
        ++leaf;
      });
    }
  }

  void AddResults() {
    const Where root{{module_.entry, module_.entry_computation().root}};
    size_t leaf = 0;
    ForEachLeaf(module_.entry_computation().result_shape(), [&](const Shape& shape,
                                                                const Index& path) {
      if (CanBeProbed(shape)) {
        ValueTracer tracer(calls_, kOnlyMoves);
        const Where origin = tracer.Origin({root, path}).where;
        const bool is_argument = !origin.caller && module_.At(origin.place).op() == Op::kParameter;
        plan_.probes.push_back({Probe::Role::kResult, root, path, leaf, is_argument});
      }
      ++leaf;
    });
  }

  // The calls are at most kMaxNesting deep, which CallLimit has checked.
  void AddComputation(int32_t number, const Where* caller) {
    const Computation& computation = module_.computations[number];
    std::vector<bool> is_needed(computation.instructions.size());
    MarkUpstream(computation, computation.root, is_needed);
    const Uses uses(computation);
    for (const int32_t position : ProbingOrder(computation)) {
      if (!is_needed[position]) continue;
      const Where where{{number, position}, caller};
      if (RunsCallees(computation.instructions[position])) {
        AddCallees(where);
      } else if (LeavesAsNanConstant(where, uses)) {
        Add({Probe::Role::kConstant, where});
      } else {
        AddInstruction(where);
      }
    }
  }

  void AddCallees(const Where& call) {
    const Instruction& instruction = module_.At(call.place);
    if (IsAsyncStep(instruction.op())) Throw(Unsupported("probes in an asynchronous call"));
    const Computation& computation = module_.computations[call.place.computation];
    if (EdgesOf(computation, call.place.instruction).kind == RegionEdges::Kind::kClosed)
      return plan_.closed_regions.push_back(call);
    // What a loop's condition computes reaches no result.
    const size_t count = instruction.op() == Op::kWhile ? 1 : instruction.callees.size();
    for (size_t i = 0; i < count; ++i) AddComputation(instruction.callees[i], calls_.Enter(call));
  }

  void AddInstruction(const Where& where) {
    const Site site = SiteOf(module_, where.place);
    const Op op = site.instruction.op();
    if (op == Op::kDynamicSlice) return AddSlice(where);
    const bool can_give_birth = CanGiveBirth(site), places = IsAmong(kPlacingOps, op);
    uint64_t nans = 0, infinities = 0;
    for (size_t i = 0; (can_give_birth || places) && i < site.instruction.operands.size(); ++i) {
      if (i >= 64) break;
      const Specials specials =
          SpecialsOf({{where.place.computation, site.instruction.operands[i]}, where.caller});
      nans |= uint64_t{specials.has_nan} << i;
      infinities |= uint64_t{specials.has_infinity} << i;
    }
    if (can_give_birth || nans != 0) {
      Add({.role = Probe::Role::kBirth, .where = where, .constant_operands = nans});
    } else if (op == Op::kSelect && infinities != 0) {
      Add({.role = Probe::Role::kMask, .where = where, .constant_operands = infinities});
    } else if (ComputesValues(site.instruction)) {
      Add({Probe::Role::kValue, where});
    }
  }

  void AddSlice(const Where& where) {
    const Site site = SiteOf(module_, where.place);
    const Index& dims = site.operand_shape(0).dims;
    if (!LoopsAround(module_, where).empty() && !dims.empty() && dims[0] > 1)
      plan_.probes.push_back({Probe::Role::kSlice, where});
  }

  // Adds the probe for each of the instruction's arrays.
  void Add(Probe probe) {
    ForEachLeaf(module_.At(probe.where.place).shape->shape,
                [&](const Shape& shape, const Index& path) {
                  probe.path = path;
                  if (CanBeProbed(shape)) plan_.probes.push_back(probe);
                });
  }

  // A scalar that enters a loop is usually picked by a `select` there, which then has the probe.
  bool LeavesAsNanConstant(const Where& where, const Uses& uses) {
    const Computation& computation = module_.computations[where.place.computation];
    const Instruction& instruction = module_.At(where.place);
    if (instruction.op() == Op::kParameter || !SpecialsOf(where).has_nan) return false;
    const bool is_in_call = where.caller && module_.At(where.caller->place).op() == Op::kCall;
    if (where.place.instruction == computation.root) return !is_in_call;
    return std::ranges::any_of(uses.Of(where.place.instruction), [&](int32_t user) {
      if (computation.instructions[user].op() != Op::kTuple) return false;
      return user == computation.root ? !is_in_call : instruction.shape->shape.rank() > 0;
    });
  }

  // Returns what a value holds if it is a constant that has only been spread or converted.
  Specials SpecialsOf(const Where& value) {
    if (!CanBeProbed(module_.At(value.place).shape->shape)) return {};
    ValueTracer tracer(calls_, ValueTracer::kCopies | ValueTracer::kReshapes |
                                   ValueTracer::kRearrangements | ValueTracer::kConversions |
                                   ValueTracer::kCalls);
    const Place origin = tracer.Origin({value}).where.place;
    const Instruction& constant = module_.At(origin);
    if (constant.op() != Op::kConstant || !constant.shape->shape.is_array() ||
        constant.is_elided_constant())
      return {};
    const auto [known, is_new] = constants_.try_emplace(origin);
    if (is_new) {
      const Stats stats =
          ValueOrThrow(ComputeStats(ValueOrThrow(ReadLiteralProto(constant.literal))));
      known->second = {stats.nans.count > 0, stats.infinities.count > 0};
    }
    return known->second;
  }

  CallTree& calls_;
  const Module& module_;
  ProbePlan plan_;
  std::map<Place, Specials> constants_;
};

int32_t BehindElement(const Computation& computation, int32_t position) {
  const Instruction& instruction = computation.instructions[position];
  return instruction.op() == Op::kGetTupleElement ? instruction.operands[0] : position;
}

}  // namespace

ProbePlan PlanProbesOrThrow(CallTree& calls) {
  const Module& module = calls.module();
  if (IsOptimized(module) || IsPartitioned(module))
    Throw(Unsupported("probes go into a program before it is compiled, and this one is compiled"));
  if (DeviceCountsOf(module).replicas > 1)
    Throw(Unsupported("probes in a program that runs as replicas"));
  ThrowIfError(CallLimit(module, kMostProbedInstructions).CheckModule());
  return Planner(calls).Plan();
}

std::string ClosedRegionText(const Sources& sources, const Where& call) {
  return Cat("the manual region at ", sources.Label(sources.Of(call)),
             ", which probes cannot enter");
}

const Shape& ShapeOf(const Module& module, const Probe& probe) {
  return *Subshape(module.At(probe.where.place).shape->shape, probe.path);
}

std::vector<int32_t> ProbingOrder(const Computation& computation) {
  std::vector<int32_t> order = computation.parameters;
  for (const int32_t position : ProgramOrder(computation)) {
    if (computation.instructions[position].op() != Op::kParameter) order.push_back(position);
  }
  return order;
}

RegionEdges EdgesOf(const Computation& computation, int32_t call) {
  const Instruction& instruction = computation.instructions[call];
  if (instruction.op() != Op::kCall) return {};
  const auto role_at = [&](int32_t position) {
    return TargetOf(computation.instructions[position]).role;
  };
  const std::optional<std::string_view> inlineable =
      instruction.attributes.frontend_attribute("inlineable");
  const int32_t entry =
      instruction.operands.empty() ? call : BehindElement(computation, instruction.operands[0]);
  if (role_at(entry) != Target::Role::kSplits) {
    // A region without operands has no entry that the table could pass through.
    const bool is_region = instruction.operands.empty() && inlineable == "false";
    return {is_region ? RegionEdges::Kind::kClosed : RegionEdges::Kind::kNone};
  }
  const Attributes attributes = computation.instructions[entry].attributes;
  if (attributes.call_target() == "SPMDFullToShardShape") {
    const bool is_all_manual = attributes.sharding().type() == xla::OpSharding::MANUAL;
    return {is_all_manual ? RegionEdges::Kind::kGspmd : RegionEdges::Kind::kClosed};
  }
  for (int32_t exit = 0; exit < std::ssize(computation.instructions); ++exit) {
    const Instruction& candidate = computation.instructions[exit];
    if (candidate.op() == Op::kCustomCall && !candidate.operands.empty() &&
        BehindElement(computation, candidate.operands[0]) == call &&
        role_at(exit) == Target::Role::kJoins)
      return {RegionEdges::Kind::kShardy, entry, exit};
  }
  return {RegionEdges::Kind::kClosed};
}

}  // namespace xlatool::probing
