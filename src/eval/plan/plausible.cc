#include "eval/plan/plausible.h"

#include <algorithm>
#include <cmath>

#include "eval/kernels/custom_call.h"
#include "eval/lanes/map.h"
#include "eval/plan/boundary.h"
#include "eval/plan/dispatch.h"
#include "eval/plan/graph.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/views.h"
#include "hlo/analysis/verify.h"
#include "hlo/library/attention_call.h"
#include "hlo/library/products.h"
#include "literal/proto.h"

namespace xlatool::eval {
namespace {

// The product of three such sizes does not overflow.
constexpr int64_t kLargestAttentionSize = int64_t{1} << 20;

// What the uses of an array require of its values.
struct Demand {
  bool is_positive = false;  // It is the operand of a root or a logarithm, or a divisor.
  bool is_definite = false;
  int64_t bound = INT64_MAX;  // It is an index below this.
  int64_t room = INT64_MAX;   // It is the length of a sequence, which has room for so many tokens.
  // It holds the offsets of sequences of `stride` tokens. A library counts each token as `unit`, on
  // through all rows. A unit of 0 stands for JAX's own form, in which each row starts anew.
  int64_t stride = 0, unit = 0;

  void Add(const Demand& other) {
    room = std::min(room, other.room);
    if (stride == 0) std::tie(stride, unit) = std::pair(other.stride, other.unit);
    is_positive |= other.is_positive;
    is_definite |= other.is_definite;
    bound = std::min(bound, other.bound);
  }
};

// An argument or a constant that is to be made up.
struct Unknown {
  Demand demand;
  // The number of terms in the first product that it is a factor of. It is 1 if the other factor is
  // assumed to be the weight, and 0 if there is no product.
  int64_t fan_in = 0;
  bool decays = false;  // It is scaled by a constant just below 1, like an optimizer's moment.

  ValueRange Range(const Shape& shape) const {
    // These are far from the poles of a logarithm at 0 and of log(1 - p) at 1.
    constexpr double kLeastPositive = 0.1, kMostPositive = 0.9;
    // Uniform values up to sqrt(3 / n) keep the variance through a sum of n products.
    const double scale = fan_in > 3 ? std::sqrt(3 / static_cast<double>(fan_in)) : 1;
    ValueRange range{.low = -scale, .high = scale, .bound = demand.bound};
    if (demand.is_positive)
      std::tie(range.low, range.high) = std::pair(kLeastPositive, kMostPositive);
    // Moments larger than a gradient would hide any error in the gradient. The square of the first
    // moment stays below the second, as it does in any real state.
    constexpr double kFirstMoment = 3e-4, kSecondMoment = 1e-6;
    if (decays && fan_in == 0 && shape.rank() > 0) {
      const double size = demand.is_positive ? kSecondMoment : kFirstMoment;
      range.low *= size;
      range.high *= size;
    }
    // A scalar integer counts steps or tokens. At step 0, a warm-up makes every update 0.
    range.least = demand.is_positive || shape.rank() == 0 ? 1 : 0;
    if (demand.room != INT64_MAX)
      std::tie(range.least, range.most) = std::pair((demand.room + 1) / 2, demand.room);
    range.step = demand.stride * std::max<int64_t>(demand.unit, 1);
    range.steps_by_row = demand.unit == 0;
    range.is_definite = demand.is_definite;
    return range;
  }
};

// Whether the result has the first operand's values, or some of them.
bool KeepsValues(Op op) {
  return MakesView(op) || op == Op::kConvert || op == Op::kCopy || op == Op::kSlice ||
         op == Op::kDynamicSlice || op == Op::kGather || op == Op::kAllGather ||
         op == Op::kAllGatherStart || op == Op::kReducePrecision;
}

bool IsDecayRate(const Instruction& constant) {
  constexpr double kLeastRate = 0.85;
  const Shape& shape = constant.shape->shape;
  if (!shape.is_array() || shape.rank() > 0 || !shape.type->is_float()) return false;
  const Tensor value = TensorOfOrThrow(ValueOrThrow(ReadLiteralProto(constant.literal)));
  const double rate = RealValueOf(value);
  return rate > kLeastRate && rate < 1;
}

std::vector<Demand> DemandsOfAttention(const Site& site, const library::AttentionCall& call) {
  const size_t count = site.instruction.operands.size();
  const auto sizes = {call.queries, call.keys, call.heads, call.key_width};
  if (count < call.operand_count || std::max(sizes) > kLargestAttentionSize) return {};
  std::vector<Demand> demands(count);
  const bool is_wrapped = TargetOf(site.instruction).work == Target::Work::kCustomPartitioning;
  for (const size_t side : {0, 1}) {
    const int64_t room = (side == 0 ? call.queries : call.keys) / call.segments;
    if (call.lengths)
      demands[*call.lengths + side] =
          call.is_transformer_engine ? Demand{.stride = room, .unit = 1} : Demand{.room = room};
    if (call.offsets)
      demands[*call.offsets + side] = {.stride = room,
                                       .unit = is_wrapped ? 0 : call.heads * call.key_width};
    if (call.page_tables)
      demands[*call.page_tables + side] = {.bound = site.operand_shape(1 + side).dims[0]};
  }
  for (size_t i = call.fp8_scales.value_or(count); i < count; ++i) demands[i].is_positive = true;
  return demands;
}

// The sizes of the groups must not add up to more than there is.
std::vector<Demand> DemandsOfGroups(const Site& site) {
  const std::optional<DotDims> dims = library::GroupedProductDims(site);
  if (!dims || dims->lhs_ragged.empty() || site.instruction.operands.size() < 3) return {};
  const Shape &lhs = site.operand_shape(0), &groups = site.operand_shape(2);
  const int64_t dim = dims->lhs_ragged[0];
  if (dim < 0 || dim >= lhs.rank() || groups.rank() == 0) return {};
  return {{}, {}, {.room = lhs.dims[dim] / std::max<int64_t>(groups.dims.back(), 1)}};
}

class UseFinder {
 public:
  explicit UseFinder(const Module& module) : module_(module) {}

  Ranges Run() {
    CallTree calls(module_);
    const Graph graph = GraphBuilder(calls).Build(module_.entry, nullptr, {});
    std::vector<Unknown> arguments(graph.parameters.size());
    Origins origins;
    for (Unknown& argument : arguments) origins.push_back(&argument);
    FindFactors(graph, origins);
    const Demands demands = DemandsOf(graph, Demands(graph.results.size()));
    Ranges ranges;
    for (size_t i = 0; i < arguments.size(); ++i) {
      const Shape& shape = *graph.shapes[graph.parameters[i]];
      arguments[i].demand = demands[i];
      if (shape.is_array()) ranges.arguments.push_back(arguments[i].Range(shape));
    }
    for (const auto& [place, constant] : constants_)
      ranges.constants[place] = constant.Range(module_.At(place).shape->shape);
    return ranges;
  }

 private:
  using Origins = std::vector<Unknown*>;  // Null for a value that is computed.
  using Demands = std::vector<Demand>;

  // Walks forward through the graph, and records what each unknown is multiplied with.
  void FindFactors(const Graph& graph, std::span<Unknown* const> parameters) {
    Origins origins(graph.shapes.size());
    for (size_t i = 0; i < graph.parameters.size(); ++i)
      origins[graph.parameters[i]] = parameters[i];
    std::vector<bool> is_decay(graph.shapes.size());
    for (const Node& node : graph.nodes) {
      Origins operands;
      for (const Slot slot : node.operands) operands.push_back(origins[slot]);
      size_t first = node.kind == Node::Kind::kBranch ? 1 : 0;
      for (const Graph& inner : node.graphs) {
        FindFactors(inner, std::span(operands).subspan(first));
        if (node.kind == Node::Kind::kBranch) first += inner.parameters.size();
      }
      if (node.kind != Node::Kind::kInstruction || node.results.empty()) continue;
      const Site site = SiteOf(module_, node.where.place);
      if (site.instruction.is_elided_constant()) {
        origins[node.results[0]] = &constants_[node.where.place];
      } else if (site.instruction.op() == Op::kConstant) {
        is_decay[node.results[0]] = IsDecayRate(site.instruction);
      } else if (KeepsValues(site.instruction.op()) && !operands.empty()) {
        origins[node.results[0]] = operands[0];
        is_decay[node.results[0]] = is_decay[node.operands[0]];
      } else if (site.instruction.op() == Op::kMultiply) {
        for (const size_t i : {0, 1}) {
          if (operands[i] && is_decay[node.operands[1 - i]]) operands[i]->decays = true;
        }
      } else if (const int64_t terms = TermsOfProduct(site); terms > 0) {
        // If both factors are unknown, the second is assumed to be the weight.
        if (operands[1] && operands[1]->fan_in == 0) operands[1]->fan_in = terms;
        if (operands[0] && operands[0]->fan_in == 0) operands[0]->fan_in = operands[1] ? 1 : terms;
      }
    }
  }

  // Returns how many products add up to each element, or 0 for any other instruction.
  static int64_t TermsOfProduct(const Site& site) {
    const Attributes attributes = site.instruction.attributes;
    const Op op = site.instruction.op();
    if (op == Op::kDot || op == Op::kRaggedDot || op == Op::kScaledDot)
      return Product(Picked(site.operand_shape(0).dims, attributes.dot().lhs_contracting));
    const CustomCall* const call = FindCustomCall(site.instruction);
    if (call && site.instruction.operands.size() < 2) return 0;
    if (call && call->dot)
      return Product(Picked(site.operand_shape(0).dims, call->dot({site}).lhs_contracting));
    const bool is_forward_call =
        call && TargetOf(site.instruction).work == Target::Work::kConvolution;
    if (op != Op::kConvolution && !is_forward_call) return 0;
    const ConvolutionDims::Kernel kernel = attributes.convolution().kernel;
    return Product(
        Picked(site.operand_shape(1).dims, Chained({kernel.spatial, {kernel.input_feature}})));
  }

  // Walks backward, from the demands on the results to those on the parameters.
  Demands DemandsOf(const Graph& graph, const Demands& of_results) {
    Demands demands(graph.shapes.size());
    for (size_t i = 0; i < graph.results.size(); ++i) demands[graph.results[i]].Add(of_results[i]);
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
      Demands results;
      for (const Slot slot : node->results) results.push_back(demands[slot]);
      const Demands operands = DemandsOfNode(*node, std::move(results));
      for (size_t i = 0; i < operands.size(); ++i) demands[node->operands[i]].Add(operands[i]);
    }
    Demands parameters;
    for (const Slot slot : graph.parameters) parameters.push_back(demands[slot]);
    return parameters;
  }

  Demands DemandsOfNode(const Node& node, Demands results) {
    if (node.kind == Node::Kind::kLoop) {
      // One pass is enough for a value that the body uses, updates or hands on in its own place.
      const Demands of_body = DemandsOf(node.graphs[kBody], results);
      for (size_t i = 0; i < results.size(); ++i) results[i].Add(of_body[i]);
      return results;
    }
    if (node.kind == Node::Kind::kBranch) {
      Demands operands(1);
      for (const Graph& taken : node.graphs)
        std::ranges::copy(DemandsOf(taken, results), back_inserter(operands));
      return operands;
    }
    if (node.kind != Node::Kind::kInstruction || results.empty()) return {};
    if (const auto constant = constants_.find(node.where.place); constant != constants_.end())
      constant->second.demand.Add(results[0]);
    return node.operands.empty() ? Demands() : DemandsOfInstruction(node, results[0]);
  }

  Demands DemandsOfInstruction(const Node& node, Demand result) const {
    constexpr Demand kPositive{.is_positive = true};
    const Site site = SiteOf(module_, node.where.place);
    const Op op = site.instruction.op();
    const Demand sign{.is_positive = result.is_positive};
    const Target::Work work = TargetOf(site.instruction).work;
    // A triangular matrix is nearly singular unless its diagonal dominates.
    if (op == Op::kCholesky || work == Target::Work::kCholesky || op == Op::kTriangularSolve ||
        work == Target::Work::kTriangularSolve)
      return {{.is_definite = true}};
    if (node.operands.size() == site.instruction.operands.size()) {
      if (const auto call = library::ReadAttentionCall(site).value_or(std::nullopt))
        return DemandsOfAttention(site, *call);
      if (work == Target::Work::kGroupedProduct) return DemandsOfGroups(site);
    }
    if (work == Target::Work::kPivots && site.instruction.shape->shape.rank() > 0)
      return {{.bound = site.instruction.shape->shape.dims.back()}};
    switch (op) {
      case Op::kLog:
      case Op::kPower:
      case Op::kRsqrt:
      case Op::kSqrt: return {kPositive};
      case Op::kDivide: return {result, kPositive};
      case Op::kRemainder: return {{}, kPositive};
      case Op::kGather: return {result, {.bound = IndexBound(site)}};
      case Op::kSelect: return {{}, result, result};
      case Op::kClamp: return {{}, result};
      // A square is positive whatever its operand.
      case Op::kMultiply:
        if (node.operands[0] == node.operands[1]) return {};
        // JAX multiplies its own offsets to get those of cuDNN.
        result.unit = 0;
        return {result, result};
      case Op::kConcatenate: result.stride = 0; [[fallthrough]];
      case Op::kAdd:
      case Op::kMaximum:
      case Op::kMinimum: return Demands(node.operands.size(), result);
      case Op::kAllReduce:
      case Op::kReduce:
      case Op::kReduceWindow:
      case Op::kSubtract: return {sign};
      default: return KeepsValues(op) ? Demands{result} : Demands();
    }
  }

  // Returns the bound below which an index is valid in each dimension that the gather indexes.
  static int64_t IndexBound(const Site& site) {
    const Attributes attributes = site.instruction.attributes;
    int64_t bound = INT64_MAX;
    for (const int64_t dim : attributes.gather().index_map)
      bound = std::min(bound, site.operand_shape(0).dims[dim] - attributes.slice_sizes()[dim] + 1);
    return bound;
  }

  const Module& module_;
  std::map<Place, Unknown> constants_;
};

}  // namespace

Ranges PlausibleRangesOrThrow(const Module& module) { return UseFinder(module).Run(); }

absl::StatusOr<Module> WithMadeUpConstants(Module module, uint64_t seed) {
  // The interpreter explains a broken rule when it is given the module.
  if (!Verify(module).faults.empty()) return module;
  // These streams lie beyond those of any argument.
  uint64_t stream = uint64_t{1} << 62;
  RETURN_IF_ERROR(Catch([&] {
    for (const auto& [place, range] : PlausibleRangesOrThrow(module).constants) {
      Instruction& constant =
          module.computations[place.computation].instructions[place.instruction];
      Tensors arrays;
      for (const Shape* leaf : LeavesOf(constant.shape->shape))
        arrays.push_back(leaf->is_array() ? RandomTensorOrThrow(*leaf, seed, stream++, range)
                                          : Tensor());
      constant.literal = ValueOrThrow(EncodeLiteralProto(LiteralOf(constant.shape->shape, arrays)));
    }
  }));
  return module;
}

}  // namespace xlatool::eval
