#include "eval/plan/graph.h"

#include <algorithm>

#include "core/failure.h"
#include "hlo/ir/async.h"
#include "hlo/ir/order.h"
#include "hlo/ir/targets.h"
#include "hlo/rules/rules.h"
#include "shape/leaves.h"
#include "shape/size.h"

namespace xlatool::eval {
namespace {

bool HoldsNothing(const Shape& leaf) { return !leaf.is_array() || Product(leaf.dims) == 0; }

void AppendSlots(Slots& slots, const Slots& more) {
  slots.insert(slots.end(), more.begin(), more.end());
}

void MarkLoop(Node& loop, Graph& outer) {
  Graph &body = loop.graphs[kBody], &condition = loop.graphs[kCondition];
  loop.is_carried.resize(loop.results.size());
  condition.Need(condition.results[0]);
  condition.MarkLive();
  do {
    body.MarkLive();
    for (size_t i = 0; i < loop.results.size(); ++i) {
      loop.is_carried[i] = outer.is_live[loop.results[i]] || body.is_live[body.parameters[i]] ||
                           condition.is_live[condition.parameters[i]];
      if (!loop.is_carried[i]) continue;
      body.Need(body.results[i]);
      outer.is_live[loop.operands[i]] = true;
    }
  } while (!body.is_marked);
}

void MarkBranch(const Node& branch, Graph& outer, Graph& taken, size_t first_operand) {
  for (size_t i = 0; i < branch.results.size(); ++i) {
    if (outer.is_live[branch.results[i]]) taken.Need(taken.results[i]);
  }
  taken.MarkLive();
  for (size_t i = 0; i < taken.parameters.size(); ++i) {
    if (taken.is_live[taken.parameters[i]])
      outer.is_live[branch.operands[first_operand + i]] = true;
  }
}

}  // namespace

void Graph::Need(Slot slot) {
  if (!is_live[slot]) is_marked = false;
  is_live[slot] = true;
}

void Graph::MarkLive() {
  if (std::exchange(is_marked, true)) return;
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    node->is_live = node->has_effect || std::ranges::any_of(node->results, [&](Slot slot) -> bool {
                      return is_live[slot];
                    });
    if (!node->is_live) continue;
    if (node->kind == Node::Kind::kLoop) {
      MarkLoop(*node, *this);
    } else if (node->kind == Node::Kind::kBranch) {
      is_live[node->operands[0]] = true;
      for (size_t first = 1; Graph & taken : node->graphs) {
        MarkBranch(*node, *this, taken, first);
        first += taken.parameters.size();
      }
    } else {
      for (const Slot operand : node->operands) is_live[operand] = true;
    }
  }
}

// One call of a computation, while its instructions are added to a graph.
class GraphBuilder::Scope {
 public:
  Scope(GraphBuilder& builder, Graph& graph, const Watched& watched, int32_t computation,
        const Where* caller)
      : builder_(builder),
        graph_(graph),
        watched_(watched),
        computation_(builder.module_.computations[computation]),
        where_{{computation}, caller},
        values_(computation_.instructions.size()) {
    if (caller) ThrowIfError(builder.limit_.Count(*caller, computation));
  }

  Slots NewParameters() {
    Slots slots;
    for (size_t i = 0; i < computation_.parameters.size(); ++i)
      AppendSlots(slots, NewSlots(computation_.parameter_shape(i)));
    return slots;
  }

  // Returns the root's arrays.
  Slots AddAll(const Slots& arguments) {
    auto next = arguments.begin();
    for (const int32_t parameter : computation_.parameters) {
      const auto count = static_cast<int64_t>(LeafCount(ShapeAt(parameter)));
      ThrowUnless(count <= arguments.end() - next, "a call lacks an operand");
      values_[parameter] = {next, next + count};
      next += count;
    }
    for (const int32_t position : ProgramOrder(computation_)) {
      where_.place.instruction = position;
      values_[position] = Finish(Translate());
    }
    return values_[computation_.root];
  }

 private:
  const Instruction& instruction() const { return builder_.module_.At(where_.place); }
  const Shape& ShapeAt(int32_t position) const {
    return computation_.instructions[position].shape->shape;
  }
  const Shape& shape() const { return instruction().shape->shape; }
  const Shape& OperandShape() const { return ShapeAt(instruction().operands[0]); }
  const Slots& Operand() const { return values_[instruction().operands[0]]; }

  Slots Operands(size_t first = 0) const {
    Slots slots;
    for (const int32_t operand : std::span(instruction().operands).subspan(first))
      AppendSlots(slots, values_[operand]);
    return slots;
  }

  // Returns the slots of one element of the first operand, which is a tuple.
  Slots Element(size_t index) const {
    const std::vector<Shape>& elements = OperandShape().children;
    auto first = Operand().begin();
    for (const Shape& earlier : std::span(elements).first(index)) first += LeafCount(earlier);
    return {first, first + LeafCount(elements[index])};
  }

  Slots NewSlots(const Shape& shape) {
    Slots slots;
    for (const Shape* leaf : LeavesOf(shape)) {
      slots.push_back(static_cast<Slot>(graph_.shapes.size()));
      graph_.shapes.push_back(leaf);
    }
    return slots;
  }

  Node& AddNode(Node::Kind kind, Slots operands, const Shape& result, bool has_effect = false) {
    graph_.has_effect |= has_effect;
    return graph_.nodes.emplace_back(Node{.kind = kind,
                                          .where = where_,
                                          .operands = std::move(operands),
                                          .results = NewSlots(result),
                                          .has_effect = has_effect});
  }

  Slots Compute(const Shape& result, bool has_effect = false) {
    return AddNode(Node::Kind::kInstruction, Operands(), result, has_effect).results;
  }

  const Where* AsCaller() { return builder_.calls_.Enter(where_); }

  Slots Inline(int32_t callee, const Slots& arguments) {
    return Scope(builder_, graph_, watched_, callee, AsCaller()).AddAll(arguments);
  }

  Slots Control(Node::Kind kind) {
    std::vector<Graph> graphs;
    for (const int32_t callee : instruction().callees)
      graphs.push_back(builder_.Build(callee, AsCaller(), watched_));
    Node& node =
        AddNode(kind, Operands(), shape(), std::ranges::any_of(graphs, &Graph::has_effect));
    node.graphs = std::move(graphs);
    return node.results;
  }

  // The verifier does not compare a custom call with its computation.
  bool FitsCallee() const {
    if (instruction().callees.size() != 1) return false;
    const Computation& callee = builder_.module_.computations[instruction().callees[0]];
    const auto fits = [&](int32_t outer, int32_t inner) {
      return AreCompatible(ShapeAt(outer), callee.instructions[inner].shape->shape);
    };
    return fits(where_.place.instruction, callee.root) &&
           std::ranges::equal(instruction().operands, callee.parameters, fits);
  }

  Slots Forward() {
    if (!instruction().operands.empty() && AreCompatible(OperandShape(), shape())) return Operand();
    return Compute(shape());
  }

  // Returns the arrays of the instruction's value. Any that are missing at the end become zeros.
  Slots Translate() {
    Slots slots;
    switch (instruction().op()) {
      case Op::kParameter: return values_[where_.place.instruction];
      case Op::kTuple:
      case Op::kAsyncStart: return Operands();
      case Op::kGetTupleElement: return Element(instruction().attributes.tuple_index());
      case Op::kCall:
      case Op::kFusion: return Inline(instruction().callees[0], Operands());
      case Op::kWhile: return Control(Node::Kind::kLoop);
      case Op::kConditional: return Control(Node::Kind::kBranch);
      case Op::kAddDependency:
      case Op::kAllReduceDone:
      case Op::kCopy:
      case Op::kDomain:
      case Op::kOptBarrier: return Forward();
      case Op::kAsyncUpdate: AppendSlots(slots = Element(0), Operands(1)); return slots;
      case Op::kAsyncDone:
        return Inline(StartOf(computation_, instruction())->callees[0], Element(0));
      case Op::kCopyStart: AppendSlots(slots = Operand(), Operand()); return slots;
      case Op::kCopyDone: return Element(0);
      case Op::kAllGatherStart:
      case Op::kCollectivePermuteStart:
        slots = Operands();
        slots.resize(LeafCount(shape().children[0]));
        AppendSlots(slots, Compute(shape().children[1]));
        return slots;
      case Op::kAllGatherDone:
      case Op::kCollectivePermuteDone: return Element(1);
      case Op::kSend:
      case Op::kRecvDone: return Compute(shape(), !instruction().attributes.is_host_transfer());
      case Op::kRngGetAndUpdateState: return Compute(shape(), true);
      default:
        const Target::Role role = TargetOf(instruction()).role;
        if (role == Target::Role::kMarks) return Forward();
        if (role == Target::Role::kOffloads && FitsCallee())
          return Inline(instruction().callees[0], Operands());
        return Compute(shape(), role == Target::Role::kChecks);
    }
  }

  Slots Finish(Slots slots) {
    const bool is_watched = watched_.only.contains(where_.place);
    const std::vector<const Shape*> leaves = LeavesOf(shape());
    const size_t known = slots.size();
    slots.resize(leaves.size());
    for (size_t i = 0; i < leaves.size(); ++i) {
      if (i >= known || HoldsNothing(*leaves[i]))
        slots[i] = AddNode(Node::Kind::kZeros, {}, *leaves[i]).results[0];
      const bool is_own = instruction().op() != Op::kTuple;
      if (!leaves[i]->is_array() || !(is_watched || (watched_.all && is_own))) continue;
      Node& watch = AddNode(Node::Kind::kWatch, {slots[i]}, *leaves[i], is_watched);
      watch.leaf = static_cast<int32_t>(i);
      slots[i] = watch.results[0];
    }
    return slots;
  }

  GraphBuilder& builder_;
  Graph& graph_;
  const Watched& watched_;
  const Computation& computation_;
  Where where_;
  std::vector<Slots> values_;  // Indexed by instruction.
};

Graph GraphBuilder::Build(int32_t computation, const Where* caller, const Watched& watched) {
  if (!caller) ThrowIfError(limit_.CheckModule());
  Graph graph;
  Scope scope(*this, graph, watched, computation, caller);
  graph.parameters = scope.NewParameters();
  graph.results = scope.AddAll(graph.parameters);
  graph.is_live.resize(graph.shapes.size());
  return graph;
}

}  // namespace xlatool::eval
