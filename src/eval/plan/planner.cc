#include "eval/plan/planner.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "eval/kernels/dot.h"
#include "eval/kernels/movement.h"
#include "eval/kernels/reduce.h"
#include "eval/kernels/sort.h"
#include "eval/lanes/map.h"
#include "eval/lanes/runner.h"
#include "eval/plan/chain.h"
#include "eval/plan/dispatch.h"
#include "eval/plan/executor.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {

// Turns the live nodes of one graph into steps. It keeps their order, except that it defers
// elementwise nodes to chain them, and updates so that they can be done in place.
class Planner::Lowering {
 public:
  Lowering(Planner& planner, const Graph& graph)
      : planner_(planner), graph_(graph), uses_left_(graph.shapes.size()) {}

  Plan Lower(Slots parameters, const Slots& results) && {
    for (const Slot result : results) ++uses_left_[result];
    for (size_t i = 0; i < std::min(parameters.size(), results.size()); ++i) {
      if (parameters[i] == results[i]) passed_on_.insert(results[i]);
    }
    for (const Node& node : graph_.nodes) {
      for (const Slot operand : LiveOperands(node)) ++uses_left_[operand];
      if (node.is_live && Is(node, Op::kSlice)) slices_[node.operands[0]].push_back(&node);
      if (node.is_live && Is(node, Op::kTranspose)) transposes_[node.operands[0]] = &node;
    }
    for (const Node& node : graph_.nodes) {
      if (node.is_live) RecordingFailure(node, [&] { Add(node); });
    }
    while (!updates_.empty()) EmitDeferred(updates_.begin()->first);
    CloseChains();
    plan_.parameters = std::move(parameters);
    for (const Slot result : results) plan_.results.push_back({result});
    Schedule(plan_, planner_.module_, graph_.shapes);
    return std::move(plan_);
  }

 private:
  // Returns the slots at the indices for which `keeps` is true.
  template <class Keeps>
  static Slots Kept(const Slots& slots, Keeps keeps) {
    Slots kept;
    for (size_t i = 0; i < slots.size(); ++i) {
      if (keeps(i)) kept.push_back(slots[i]);
    }
    return kept;
  }

  static Slots Carried(const Node& loop, const Slots& slots) {
    return Kept(slots, [&](size_t i) { return loop.is_carried[i]; });
  }

  static Slots LiveOperands(const Node& node) {
    if (!node.is_live) return {};
    if (node.kind == Node::Kind::kLoop) return Carried(node, node.operands);
    if (node.kind != Node::Kind::kBranch) return node.operands;
    std::vector<bool> is_live = {true};
    for (const Graph& taken : node.graphs) {
      for (const Slot parameter : taken.parameters) is_live.push_back(taken.is_live[parameter]);
    }
    return Kept(node.operands, [&](size_t i) -> bool { return is_live[i]; });
  }

  bool Is(const Node& node, Op op) const {
    return node.kind == Node::Kind::kInstruction &&
           planner_.module_.At(node.where.place).op() == op;
  }

  template <class Work>
  void RecordingFailure(const Node& node, Work work) {
    const absl::Status status = Catch(work);
    if (!status.ok() && !planner_.failed_at_) planner_.failed_at_ = node.where;
    ThrowIfError(status);
  }

  void Add(const Node& node) {
    if (node.kind != Node::Kind::kInstruction) return Emit(node);
    const Site site = SiteOf(planner_.module_, node.where.place);
    if (const std::optional<Elementwise> what = ElementwiseOf(site)) return AddToChain(node, *what);
    const Op op = site.instruction.op();
    if (op == Op::kConstant && Preload(node)) return;
    if (op == Op::kReduce && ReduceChain(node)) return;
    // An update is in place only once all others have read the array.
    const bool can_wait =
        (op == Op::kDynamicUpdateSlice || op == Op::kScatter) && node.results.size() == 1;
    if (can_wait && uses_left_[node.operands[0]] > 1) {
      for (const Slot operand : node.operands) EmitDeferred(operand);
      updates_[node.results[0]] = &node;
    } else {
      Emit(node);
    }
  }

  // Stores a finite scalar constant in the plan, so that it needs no step, and returns true. A NaN
  // or an infinity keeps its step, for the tracer to see.
  bool Preload(const Node& constant) {
    const Shape& shape = planner_.module_.At(constant.where.place).shape->shape;
    if (!shape.is_array() || shape.rank() > 0 || shape.type->is_complex()) return false;
    Tensor value = planner_.ResultAt(constant.where, {});
    if (!std::isfinite(RealValueOf(value))) return false;
    plan_.constants.emplace_back(constant.results[0], std::move(value));
    return true;
  }

  // Whether the node can discard a NaN of that operand, so that the observer must see it first.
  bool CanDiscardNan(const Graph& graph, const Node& node, Slot operand) const {
    if (!planner_.options_.watched.guards || node.kind != Node::Kind::kInstruction ||
        !graph.shapes[operand]->type->is_inexact())
      return false;
    const Op op = planner_.module_.At(node.where.place).op();
    return op == Op::kSelect || op == Op::kPower ||
           !graph.shapes[node.results[0]]->type->is_inexact();
  }

  // Whether it can discard a NaN that it computes. A RegisterLoop would hide that from a tracer.
  bool CanDiscardOwnNan(const Graph& graph) const {
    std::vector<bool> is_computed(graph.shapes.size());
    for (const Node& node : graph.nodes) {
      for (const Slot operand : LiveOperands(node)) {
        if (is_computed[operand] && CanDiscardNan(graph, node, operand)) return true;
        is_computed[node.results[0]] = true;
      }
    }
    return false;
  }

  void AddToChain(const Node& node, const Elementwise& what) {
    const auto is_dynamic = [&](Slot slot) { return graph_.shapes[slot]->is_dynamic(); };
    const bool stands_alone = runs_plainly || std::ranges::any_of(node.operands, is_dynamic);
    if (stands_alone) CloseChains();
    const Index& dims = graph_.shapes[node.results[0]]->dims;
    for (const Slot operand : node.operands) {
      const auto open = chains_.find(dims);
      if (open == chains_.end() || !open->second.Computes(operand) ||
          CanDiscardNan(graph_, node, operand))
        EmitDeferred(operand);
    }
    Chain& chain = chains_.try_emplace(dims, graph_).first->second;
    chain.Add(node, what);
    for (const Slot operand : node.operands) --uses_left_[operand];
    if (stands_alone || chain.is_full()) Close(dims);
  }

  // A fusion's elementwise values can be far larger than its operands and results. If they are only
  // reduced, this emits one step that never holds them whole, and returns true.
  bool ReduceChain(const Node& node) {
    constexpr int64_t kLeastSlabs = 8;
    const Shape& shape = *graph_.shapes[node.operands[0]];
    const auto open = chains_.find(shape.dims);
    if (planner_.options_.watched.steps || Product(shape.dims) < kLeastSlabs * kSlabElements ||
        open == chains_.end() || !open->second.ComputesOnly(node.operands[0], uses_left_) ||
        uses_left_[node.operands[0]] > 1)
      return false;
    const Setup setup = planner_.SetupOf(node.where);
    const Function combine = setup.function(0);
    const std::optional<Op> op = combine->AsCommutativeOperation();
    const Slot initial = node.operands.back();
    if (!op || &combine->type(combine->outputs()[0]) != shape.type) return false;
    Step step = std::move(chains_.extract(open).mapped()).Finish(uses_left_);
    EmitDeferred(initial);
    --uses_left_[initial];
    step.operands.push_back({initial});
    const Kernel kernel = KernelFrom([op = *op, chain = step.chain, &shape,
                                      dims = setup.attributes().dimensions()](Operands in) {
      return ReduceProduced(op, *chain, in.first(in.size() - 1), shape.dims,
                            Converted(in.back(), *shape.type), dims);
    });
    plan_.steps.push_back({.kind = Step::Kind::kInstruction,
                           .where = node.where,
                           .operands = step.operands,
                           .results = node.results,
                           .kernel = kernel});
    return true;
  }

  // Emits the deferred update or the open chain that computes the slot, if there is one.
  void EmitDeferred(Slot slot) {
    if (const auto update = updates_.extract(slot)) {
      RecordingFailure(*update.mapped(), [&] { Emit(*update.mapped()); });
      return;
    }
    const auto open = chains_.find(graph_.shapes[slot]->dims);
    if (open != chains_.end() && open->second.Computes(slot)) Close(open->first);
  }

  void Close(const Index& dims) {
    plan_.steps.push_back(std::move(chains_.extract(dims).mapped()).Finish(uses_left_));
  }

  void CloseChains() {
    while (!chains_.empty()) Close(chains_.begin()->first);
  }

  bool IsCheap(const Node& node) const {
    if (node.kind != Node::Kind::kInstruction) return node.kind == Node::Kind::kZeros;
    const auto is_small = [&](Slot slot) {
      return Product(graph_.shapes[slot]->dims) <= kBlockLanes;
    };
    return MakesView(planner_.module_.At(node.where.place).op()) ||
           (std::ranges::all_of(node.operands, is_small) &&
            std::ranges::all_of(node.results, is_small));
  }

  // What cannot be computed stops the run only if it is reached, as the callback in the error
  // branch of a runtime check seldom is. Outside branches and loops, that is known before the run
  // starts.
  Kernel KernelOrLateError(const Where& where) {
    Kernel kernel;
    const absl::Status status = Catch([&] { kernel = planner_.KernelAt(where); });
    if (status.ok()) return kernel;
    bool may_be_skipped = false;
    for (const Where* call = where.caller; call; call = call->caller) {
      const Op op = planner_.module_.At(call->place).op();
      may_be_skipped |= op == Op::kConditional || op == Op::kWhile;
    }
    if (!absl::IsUnimplemented(status) || !may_be_skipped) Throw(status);
    return [status](Call&) { Throw(WithSuffix(status, "\nthe run has reached it")); };
  }

  // An approximate top-k is a sort of which only the first few elements are read. Returns how many.
  std::optional<int64_t> ReadPartOfSort(const Node& node) {
    if (!Is(node, Op::kSort) || planner_.options_.watched.steps || runs_plainly)
      return std::nullopt;
    const int64_t dim = planner_.SetupOf(node.where).only_dimension();
    int64_t kept = 0;
    for (const Slot result : node.results) {
      if (std::ssize(slices_[result]) != uses_left_[result]) return std::nullopt;
      for (const Node* slice : slices_[result])
        kept =
            std::max(kept, planner_.module_.At(slice->where.place).attributes.slice()[dim].limit);
    }
    return kept;
  }

  // Returns the order of dimensions in which a dot's result is read, if only transposes read it.
  // The gradient of `x @ w.T` has two in a row.
  std::optional<Index> ReadOrderOfDot(const Node& node) const {
    if (!Is(node, Op::kDot) || runs_plainly) return std::nullopt;
    std::optional<Index> order;
    for (Slot slot = node.results[0]; transposes_.contains(slot) && uses_left_[slot] == 1;) {
      const Node& transpose = *transposes_.at(slot);
      const Index dims = planner_.module_.At(transpose.where.place).attributes.dimensions();
      order = order ? Picked(*order, dims) : dims;
      slot = transpose.results[0];
    }
    return order;
  }

  void Emit(const Node& node) {
    const Instruction& instruction = planner_.module_.At(node.where.place);
    Step step{.where = node.where, .results = node.results, .leaf = node.leaf};
    for (const Slot operand : LiveOperands(node)) {
      EmitDeferred(operand);
      --uses_left_[operand];
      step.operands.push_back({operand});
    }
    // An open chain keeps its inputs alive, so it stays open only across cheap steps.
    if (!IsCheap(node)) CloseChains();
    switch (node.kind) {
      case Node::Kind::kInstruction:
        step.kind = Step::Kind::kInstruction;
        step.kernel = KernelOrLateError(node.where);
        if (const std::optional<int64_t> kept = ReadPartOfSort(node))
          step.kernel = MakePartialSort(planner_.SetupOf(node.where), *kept);
        if (const std::optional<Index> order = ReadOrderOfDot(node))
          step.kernel = MakeDotForTranspose(planner_.SetupOf(node.where), *order);
        if (Is(node, Op::kDynamicSlice) && passed_on_.contains(node.operands[0]) && !runs_plainly)
          step.kernel = MakeDynamicView(planner_.SetupOf(node.where));
        step.needs = NeedsOf(instruction);
        break;
      case Node::Kind::kZeros:
        step.kind = Step::Kind::kZeros;
        step.kernel = [](Call&) {};
        break;
      case Node::Kind::kWatch:
        step.kind = Step::Kind::kWatch;
        step.kernel = [](Call& call) { call.results[0] = std::move(call.operands[0]); };
        break;
      case Node::Kind::kLoop: PlanLoop(node, step); break;
      case Node::Kind::kBranch: PlanBranch(node, step); break;
    }
    plan_.steps.push_back(std::move(step));
  }

  void PlanLoop(const Node& loop, Step& step) {
    const Graph &body = loop.graphs[kBody], &condition = loop.graphs[kCondition];
    step.kind = Step::Kind::kLoop;
    step.results = Carried(loop, loop.results);
    step.budget = &planner_.budget_;
    step.plans.resize(loop.graphs.size());
    const Slots body_state = Carried(loop, body.parameters),
                next_state = Carried(loop, body.results);
    const Slots condition_state = Carried(loop, condition.parameters);
    step.plans[kBody] = Lowering(planner_, body).Lower(body_state, next_state);
    step.plans[kCondition] =
        Lowering(planner_, condition).Lower(condition_state, condition.results);
    if (runs_plainly || CanDiscardOwnNan(body) || CanDiscardOwnNan(condition)) return;
    const auto is_alike = [](const Shape* a, const Shape* b) {
      return a->type == b->type && a->dims == b->dims;
    };
    for (size_t i = 0; i < body_state.size(); ++i) {
      const Shape* const shape = graph_.shapes[step.results[i]];
      if (!is_alike(shape, body.shapes[body_state[i]]) ||
          !is_alike(shape, body.shapes[next_state[i]]) ||
          !is_alike(shape, condition.shapes[condition_state[i]]))
        return;
    }
    std::optional<RegisterProgram> advance = InRegisters(planner_, body, body_state, next_state);
    if (!advance) return;
    std::optional<RegisterProgram> test =
        InRegisters(planner_, condition, condition_state, condition.results);
    if (test && std::ranges::none_of(test->moves, &RegisterProgram::Move::writes))
      step.in_registers =
          std::make_shared<RegisterLoop>(RegisterLoop{*std::move(test), *std::move(advance)});
  }

  void PlanBranch(const Node& branch, Step& step) {
    const auto is_wanted = [&](size_t i) -> bool { return graph_.is_live[branch.results[i]]; };
    step.kind = Step::Kind::kBranch;
    step.results = Kept(branch.results, is_wanted);
    size_t first_operand = 1;
    for (const Graph& taken : branch.graphs) {
      const auto is_live = [&](size_t i) -> bool { return taken.is_live[taken.parameters[i]]; };
      Plan& plan = step.plans.emplace_back(
          Lowering(planner_, taken)
              .Lower(Kept(taken.parameters, is_live), Kept(taken.results, is_wanted)));
      plan.first_operand = std::exchange(first_operand, first_operand + plan.parameters.size());
    }
  }

  Planner& planner_;
  const Graph& graph_;
  Plan plan_;
  std::vector<int32_t> uses_left_;       // Indexed by slot.
  std::map<Index, Chain> chains_;        // The open chains, keyed by their sizes.
  std::map<Slot, const Node*> updates_;  // The deferred updates, keyed by their results.
  std::map<Slot, std::vector<const Node*>> slices_;  // The live slices of each slot.
  std::map<Slot, const Node*> transposes_;           // One live transpose of each slot.
  std::set<Slot> passed_on_;  // The parameters that are returned as they are, as a scan's weights.
};

Plan Planner::PlanEntry() {
  Graph graph = graphs_.Build(module_.entry, nullptr, options_.watched);
  if (!options_.watched.only.empty()) graph.results.clear();
  for (const Slot result : graph.results) graph.Need(result);
  graph.MarkLive();
  return Lowering(*this, graph).Lower(graph.parameters, graph.results);
}

Setup Planner::SetupOf(const Where& where) {
  const Site site = SiteOf(module_, where.place);
  const Positions& callees = site.instruction.callees;
  return {
      site, options_.devices,
      [this, where, &callees](size_t i) { return FunctionOf(callees.at(i), where); },
      [this, where, &callees](size_t i) { return SubroutineOf(WholeGraph(callees.at(i), where)); },
      options_.f32_products};
}

Graph Planner::WholeGraph(int32_t computation, const Where& caller) {
  Graph graph = graphs_.Build(computation, calls_.Enter(caller), {});
  for (const Slot result : graph.results) graph.Need(result);
  graph.MarkLive();
  return graph;
}

Kernel Planner::KernelAt(const Where& where) {
  Kernel& kernel = kernels_[where.place];
  if (!kernel) kernel = KernelOf(SetupOf(where));
  return [&kernel](Call& call) { kernel(call); };
}

Tensor Planner::ResultAt(const Where& where, std::span<Tensor> operands) {
  Tensor result;
  Device device;
  Call call{operands, {&result, 1}, device};
  KernelAt(where)(call);
  return result;
}

Function Planner::FunctionOf(int32_t computation, const Where& caller) {
  Function& function = functions_[computation];
  if (function) return function;
  const Graph graph = WholeGraph(computation, caller);
  for (const Slots* slots : {&graph.parameters, &graph.results}) {
    for (const Slot slot : *slots)
      ThrowUnless(graph.shapes[slot]->rank() == 0, "its computation is not of scalars");
  }
  std::optional<RegisterProgram> code = InRegisters(*this, graph, graph.parameters, graph.results);
  if (code && code->is_scalar)
    return function = std::make_shared<LaneProgram>(std::move(code->program));
  LaneProgram program;
  std::vector<const ElementType*> results;
  for (const Slot slot : graph.parameters) program.AddInput(*graph.shapes[slot]->type);
  for (const Slot slot : graph.results) results.push_back(graph.shapes[slot]->type);
  program.SetFallback(SubroutineOf(graph), results);
  return function = std::make_shared<LaneProgram>(std::move(program));
}

LaneProgram::Fallback Planner::SubroutineOf(const Graph& graph) {
  auto plan = std::make_shared<Plan>(Lowering(*this, graph).Lower(graph.parameters, graph.results));
  if (plan->needs != Needs::kOperands) Throw(Unsupported("its computation depends on the device"));
  // Each call would draw the same numbers.
  if (UsesRng(*plan, module_)) Throw(Unsupported("its computation draws random numbers"));
  std::vector<const ElementType*> types;
  for (const Slot slot : graph.parameters) types.push_back(graph.shapes[slot]->type);
  return [plan, types](Tensors arguments) {
    ThrowUnless(arguments.size() == types.size(), "its computation takes other parameters");
    for (size_t i = 0; i < types.size(); ++i)
      arguments[i] = Converted(std::move(arguments[i]), *types[i]);
    return Executor({}, nullptr).Run(*plan, std::move(arguments));
  };
}

}  // namespace xlatool::eval
