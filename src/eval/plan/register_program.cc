#include "eval/plan/register_program.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "eval/kernels/indexing.h"
#include "eval/lanes/map.h"
#include "eval/plan/dispatch.h"
#include "eval/plan/planner.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

// Past these, the work of a step outweighs its overhead, and registers would fill the cache.
constexpr int64_t kMostLanesOfValue = 1 << 12, kMostLanesOfProgram = 1 << 20;

// Each method that returns a bool or an optional says whether its part could be translated.
class Translator {
 public:
  Translator(Planner& planner, const Graph& graph) : planner_(planner), graph_(graph) {}

  std::optional<RegisterProgram> Translate(const Slots& parameters, const Slots& results) && {
    if (!AddParameters(parameters)) return std::nullopt;
    for (const Node& node : graph_.nodes) {
      if (node.is_live && !Add(node)) return std::nullopt;
    }
    if (!AddResults(parameters, results)) return std::nullopt;
    out_.is_scalar &= out_.most_lanes == 1 && out_.moves.empty();
    const int64_t lanes = out_.most_lanes * out_.program.register_count();
    if (!out_.is_scalar && lanes > kMostLanesOfProgram) return std::nullopt;
    return std::move(out_);
  }

 private:
  using Value = RegisterProgram::Value;
  using Move = RegisterProgram::Move;
  using Window = RegisterProgram::Window;

  const Shape& ShapeOf(Slot slot) const { return *graph_.shapes[slot]; }
  const ElementType& TypeOf(Slot slot) const { return *ShapeOf(slot).type; }
  int64_t LanesOf(Slot slot) const { return Product(ShapeOf(slot).dims); }

  bool IsStatic(Slot slot) const {
    return ShapeOf(slot).is_array() && !ShapeOf(slot).is_dynamic() && LanesOf(slot) > 0;
  }
  bool IsSmall(Slot slot) const { return IsStatic(slot) && LanesOf(slot) <= kMostLanesOfValue; }

  Value AddInput(const ElementType& type, RegisterProgram::Input input) {
    out_.most_lanes = std::max(out_.most_lanes, input.lanes);
    out_.inputs.push_back(std::move(input));
    return out_.program.AddInput(type);
  }

  Value AddOperation(const Elementwise& what, const LaneProgram::Values& operands,
                     const ElementType& type, int64_t lanes) {
    const Value result = out_.program.Add(what, operands, type);
    out_.lanes_of_operations.resize(out_.program.operations().size(), lanes);
    out_.most_lanes = std::max(out_.most_lanes, lanes);
    return result;
  }

  // A move that sets an input sets the latest.
  void AddMove(Move move) {
    move.operations_before = out_.program.operations().size();
    move.input = out_.inputs.size() - 1;
    if (move.kind != Move::Kind::kRead) read_by_moves_.insert(move.value);
    for (const Window::Start& start : move.window.starts) read_by_moves_.insert(start.value);
    out_.moves.push_back(std::move(move));
  }

  bool AddParameters(const Slots& parameters) {
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Slot slot = parameters[i];
      if (!IsStatic(slot)) return false;
      if (LanesOf(slot) == 1) {
        values_[slot] = AddInput(TypeOf(slot), {.lanes = 1, .parameter = i});
      } else {
        in_memory_[slot] = i;
        out_.is_scalar = false;
      }
    }
    return true;
  }

  // All results are read before any is written, since they may swap places.
  bool AddResults(const Slots& parameters, const Slots& results) {
    std::vector<Value> outputs;
    std::vector<Move> writes;
    for (size_t i = 0; i < results.size(); ++i) {
      const auto stored = in_memory_.find(results[i]);
      if (stored != in_memory_.end() && stored->second == i) continue;
      const std::optional<Value> value = ValueOf(results[i]);
      if (!value) return false;
      if (LanesOf(results[i]) == 1) {
        outputs.push_back(*value);
      } else {
        const Window whole{i, ShapeOf(parameters.at(i)).dims};
        writes.push_back({.kind = Move::Kind::kWrite, .value = *value, .window = whole});
      }
    }
    for (Move& write : writes) AddMove(std::move(write));
    for (const Value input : out_.program.inputs()) read_by_moves_.erase(input);
    outputs.insert(outputs.end(), read_by_moves_.begin(), read_by_moves_.end());
    out_.program.SetOutputs(outputs);
    out_.lanes_of_operations.resize(out_.program.operations().size(), 1);
    return true;
  }

  Value Read(const Window& window, const ElementType& type) {
    const Value value = AddInput(type, {Product(window.sizes)});
    AddMove({.kind = Move::Kind::kRead, .window = window});
    return value;
  }

  // There is none for an array that is large, or that has been updated in place since.
  std::optional<Value> ValueOf(Slot slot) {
    if (const auto known = values_.find(slot); known != values_.end()) return known->second;
    const auto stored = in_memory_.find(slot);
    if (stored == in_memory_.end() || !IsSmall(slot)) return std::nullopt;
    return values_[slot] = Read({stored->second, ShapeOf(slot).dims}, TypeOf(slot));
  }

  bool Add(const Node& node) {
    if (node.kind != Node::Kind::kInstruction || node.results.size() != 1) return false;
    const Setup setup = planner_.SetupOf(node.where);
    const Op op = setup.site.instruction.op();
    if (op == Op::kDynamicUpdateSlice) return AddUpdate(node);
    if (op == Op::kScatter) return AddScatter(node, setup);
    if (!IsSmall(node.results[0])) return false;
    std::optional<Value> value;
    if (const std::optional<Elementwise> what = ElementwiseOf(setup.site)) {
      value = MappedValue(node, *what);
    } else if (op == Op::kConstant || op == Op::kIota) {
      value = ConstantValue(node);
    } else if (op == Op::kDynamicSlice || op == Op::kGather) {
      value = SlicedValue(node, setup);
    } else if (Rearranges(node, op)) {
      value = RearrangedValue(node, op);
    }
    if (value) values_[node.results[0]] = *value;
    return value.has_value();
  }

  Value ConstantValue(const Node& node) {
    const Tensor constant = planner_.ResultAt(node.where, {});
    if (constant.count() == 1)
      return *uniform_.insert(out_.program.AddConstant(Reshaped(constant, {}))).first;
    return AddInput(*constant.type,
                    {.lanes = constant.count(),
                     .constant = Dense(Converted(constant, WideType(*constant.type)))});
  }

  // Returns a value with that many lanes, each equal to the one of `single`.
  Value Repeated(Value single, int64_t lanes) {
    if (uniform_.contains(single)) {
      out_.most_lanes = std::max(out_.most_lanes, lanes);
      return single;
    }
    const Value repeated = AddInput(out_.program.type(single), {lanes});
    AddMove({.kind = Move::Kind::kRearrange,
             .value = single,
             .from = Index(lanes),
             .to = Sequence(0, lanes)});
    return repeated;
  }

  std::optional<Value> MappedValue(const Node& node, const Elementwise& what) {
    const int64_t lanes = LanesOf(node.results[0]);
    LaneProgram::Values operands;
    for (const Slot operand : node.operands) {
      const std::optional<Value> value = ValueOf(operand);
      if (!value || (LanesOf(operand) != lanes && LanesOf(operand) != 1)) return std::nullopt;
      operands.push_back(LanesOf(operand) == lanes ? *value : Repeated(*value, lanes));
    }
    return AddOperation(what, operands, TypeOf(node.results[0]), lanes);
  }

  // Whether each element of the result is one of the operands', whatever their values.
  bool Rearranges(const Node& node, Op op) const {
    const auto fits = [&](Slot operand) {
      return IsSmall(operand) && &TypeOf(operand) == &TypeOf(node.results[0]);
    };
    if (node.operands.empty() || !std::ranges::all_of(node.operands, fits)) return false;
    if (op == Op::kBitcast) {
      const auto is_in_order = [&](Slot slot) {
        return LanesOf(slot) == 1 || (ShapeOf(slot).is_row_major() && !ShapeOf(slot).is_tiled());
      };
      return is_in_order(node.operands[0]) && is_in_order(node.results[0]) &&
             LanesOf(node.operands[0]) == LanesOf(node.results[0]);
    }
    return op == Op::kBroadcast || op == Op::kReshape || op == Op::kTranspose ||
           op == Op::kReverse || op == Op::kSlice || op == Op::kConcatenate || op == Op::kPad;
  }

  // Numbers the lanes of all operands in turn, and returns the number that each lane ends up with.
  Index SourcesOfLanes(const Node& node, Op op) const {
    if (op == Op::kBitcast) return Sequence(0, LanesOf(node.results[0]));
    Tensors numbers;
    for (int64_t first = 0; const Slot operand : node.operands) {
      auto* const lanes =
          numbers.emplace_back(Uninitialized(Types().s64, ShapeOf(operand).dims)).As<int64_t>();
      std::iota(lanes, lanes + LanesOf(operand), first);
      first += LanesOf(operand);
    }
    return IntegersOf(planner_.ResultAt(node.where, numbers));
  }

  std::optional<Value> RearrangedValue(const Node& node, Op op) {
    std::vector<Value> operands;
    for (const Slot operand : node.operands) {
      const std::optional<Value> value = ValueOf(operand);
      if (!value) return std::nullopt;
      operands.push_back(*value);
    }
    const int64_t lanes = LanesOf(node.results[0]);
    const Index sources = SourcesOfLanes(node, op);
    if (sources == Sequence(0, LanesOf(node.operands[0]))) return operands[0];
    if (sources == Index(lanes)) return Repeated(operands[0], lanes);
    const Value result = AddInput(TypeOf(node.results[0]), {lanes});
    for (int64_t i = 0, first = 0; i < std::ssize(operands); first += LanesOf(node.operands[i++])) {
      Move move{.kind = Move::Kind::kRearrange, .value = operands[i]};
      for (int64_t lane = 0, end = first + LanesOf(node.operands[i]); lane < lanes; ++lane) {
        if (sources[lane] < first || sources[lane] >= end) continue;
        move.from.push_back(sources[lane] - first);
        move.to.push_back(lane);
      }
      AddMove(std::move(move));
    }
    return result;
  }

  // The lanes of `starts`, one after the other, are the window's starts in `dims`.
  std::optional<Window> WindowOf(Slot array, std::span<const Slot> starts, const Index& dims,
                                 Index sizes) {
    const auto stored = in_memory_.find(array);
    if (stored == in_memory_.end() ||
        !std::ranges::equal(sizes, ShapeOf(array).dims, std::less_equal()))
      return std::nullopt;
    Window window{stored->second, std::move(sizes)};
    for (const Slot start : starts) {
      const std::optional<Value> value = ValueOf(start);
      // A u64 can be too large for an s64.
      if (!value || !TypeOf(start).is_integer() || &TypeOf(start) == &Types().u64 ||
          window.starts.size() + LanesOf(start) > dims.size())
        return std::nullopt;
      const Value wide = AddOperation({Op::kConvert}, {*value}, Types().s64, LanesOf(start));
      for (int64_t lane = 0; lane < LanesOf(start); ++lane)
        window.starts.push_back({dims[window.starts.size()], wide, lane});
    }
    if (window.starts.size() < dims.size()) return std::nullopt;
    return window;
  }

  // The starts are the operands from `first` on, as in a dynamic slice.
  std::optional<Window> WindowAtOperands(const Node& node, size_t first, const Index& sizes) {
    return WindowOf(node.operands[0], std::span(node.operands).subspan(first),
                    Sequence(0, std::ssize(sizes)), sizes);
  }

  // There is none unless the gather or the scatter has a single index.
  std::optional<Window> WindowAtIndex(const Node& node, const IndexingDims& dims, Index sizes) {
    if (!dims.operand_batching.empty()) return std::nullopt;
    return WindowOf(node.operands[0], {&node.operands[1], 1}, dims.index_map, std::move(sizes));
  }

  std::optional<Value> SlicedValue(const Node& node, const Setup& setup) {
    const Index sizes = setup.attributes().slice_sizes();
    const std::optional<Window> window =
        setup.site.instruction.op() == Op::kGather
            ? WindowAtIndex(node, setup.attributes().gather(), sizes)
            : WindowAtOperands(node, 1, sizes);
    const Slot result = node.results[0];
    if (!window || &TypeOf(result) != &TypeOf(node.operands[0]) ||
        Product(sizes) != LanesOf(result))
      return std::nullopt;
    return Read(*window, TypeOf(result));
  }

  // Returns the value that the node writes into its first operand.
  std::optional<Value> UpdateOf(const Node& node, Slot update) {
    const auto has_type = [&](Slot slot) { return &TypeOf(slot) == &TypeOf(update); };
    if (!IsSmall(update) || !has_type(node.operands[0]) || !has_type(node.results[0]))
      return std::nullopt;
    return ValueOf(update);
  }

  void Write(const Node& node, Move::Kind kind, Value value, const Window& window) {
    AddMove({.kind = kind, .value = value, .window = window});
    in_memory_.erase(node.operands[0]);
    in_memory_[node.results[0]] = window.parameter;
  }

  bool AddUpdate(const Node& node) {
    const std::optional<Value> update = UpdateOf(node, node.operands[1]);
    const std::optional<Window> window = WindowAtOperands(node, 2, ShapeOf(node.operands[1]).dims);
    if (!update || !window) return false;
    Write(node, Move::Kind::kWrite, *update, *window);
    return true;
  }

  bool AddScatter(const Node& node, const Setup& setup) {
    const Slot updates = node.operands[2];
    std::optional<Value> update = UpdateOf(node, updates);
    if (!update) return false;
    const IndexingDims dims = setup.attributes().scatter();
    const Index sizes = ScatteredSizes(dims, ShapeOf(node.operands[0]).dims, ShapeOf(updates).dims);
    const std::optional<Window> window = WindowAtIndex(node, dims, sizes);
    const ElementType& type = TypeOf(updates);
    const Function combine = setup.function(0);
    const std::optional<Op> op = combine->AsCommutativeOperation();
    if (!window || Product(sizes) != LanesOf(updates) || !(op || combine->IsOverwrite()) ||
        &combine->type(combine->outputs()[0]) != &type)
      return false;
    if (op) update = AddOperation({*op}, {Read(*window, type), *update}, type, LanesOf(updates));
    Write(node, Move::Kind::kWriteIfInside, *update, *window);
    return true;
  }

  Planner& planner_;
  const Graph& graph_;
  RegisterProgram out_;
  std::map<Slot, Value> values_;
  std::map<Slot, size_t> in_memory_;  // The slots that the parameters in memory now hold.
  std::set<Value> uniform_;           // Scalar constants, which fill their whole registers.
  std::set<Value> read_by_moves_;
};

}  // namespace

std::optional<RegisterProgram> InRegisters(Planner& planner, const Graph& graph,
                                           const Slots& parameters, const Slots& results) {
  return Translator(planner, graph).Translate(parameters, results);
}

}  // namespace xlatool::eval
