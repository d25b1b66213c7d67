#include "hlo/cost/model.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "hlo/cost/products.h"
#include "hlo/cost/routines.h"
#include "hlo/cost/stated.h"
#include "hlo/cost/traffic.h"
#include "hlo/flow/call_tree.h"
#include "hlo/ir/order.h"
#include "hlo/ir/targets.h"

namespace xlatool {
namespace {

constexpr std::array kFigures = {&Cost::flops,        &Cost::transcendentals,
                                 &Cost::bytes,        &Cost::unread_bytes,
                                 &Cost::matmul_flops, &Cost::collective_bytes};
constexpr Cost kUnknownCost{.is_partial = true};

Cost OfProducts(double flops) { return {.flops = flops, .matmul_flops = flops}; }

bool IsTranscendental(const Opcode& opcode) {
  return opcode.Is(Opcode::kTakesAccuracy) || opcode.op == Op::kAtan2 || opcode.op == Op::kPower;
}

double AllElements(const Shape& shape) {
  double count = 0;
  ForEachLeaf(shape, [&](const Shape& leaf, const Index&) { count += ElementsOf(leaf); });
  return count;
}

double WindowElements(const std::vector<WindowDim>& window) {
  double count = 1;
  for (const WindowDim& dim : window) count *= static_cast<double>(dim.size);
  return count;
}

// XLA counts a window that always covers all of its one dimension as a plain reduction. A
// cumulative sum is written as a window that grows to the whole dimension. Every backend rewrites
// that, so it counts as one step for each element.
double WindowSteps(const Site& site, Accounting accounting) {
  const Shape& result = site.instruction.shape->shape;
  const std::vector<WindowDim> window = site.instruction.attributes.window();
  const auto reduces = [](const WindowDim& dim) { return dim.size != 1; };
  const auto pads = [](const WindowDim& dim) { return dim.padding_low || dim.padding_high; };
  if (std::ranges::count_if(window, reduces) == 1 && std::ranges::count_if(window, pads) == 1) {
    const auto dim = std::ranges::find_if(window, reduces);
    const bool is_cumulative =
        dim->stride == 1 && dim->padding_low + dim->padding_high == dim->size - 1 &&
        dim->padding_low * dim->padding_high == 0 &&
        static_cast<double>(dim->size) >= SizeOf(site.operand_shape(0), dim - window.begin());
    if (is_cumulative && accounting == Accounting::kOurs && !site.module.is_scheduled)
      return ElementsOf(result);
    const double size = SizeOf(result, dim - window.begin());
    if (result.is_array() && pads(*dim) && dim->padding_low == dim->padding_high &&
        static_cast<double>(dim->padding_low) == size - 1 && WindowElements(window) == 2 * size - 1)
      return ElementsOf(result) / size + size - 1;
  }
  return ElementsOf(result) * (WindowElements(window) - 1);
}

double FftFlops(const Site& site) {
  constexpr double kFlopsPerComplexTerm = 8;
  double flops = kFlopsPerComplexTerm * ElementsOf(site.operand_shape(0));
  for (const int64_t length : site.instruction.attributes.fft().lengths)
    flops *= std::floor(std::log2(std::max<int64_t>(length, 1)));
  return flops;
}

// XLA divides by the result's first size even if the groups split the rows, when the result has no
// group dimension.
double RaggedDotFlops(const Site& site, Accounting accounting) {
  const Shape &lhs = site.operand_shape(0), &result = site.instruction.shape->shape;
  const DotDims dims = site.instruction.attributes.dot();
  if (accounting == Accounting::kOurs) return xlatool::RaggedDotFlops(lhs, result, dims);
  return DotFlops(lhs, result, dims) /
         (dims.rhs_group.empty() ? 1 : std::max(SizeOf(result, 0), 1.0));
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  for (const auto figure : kFigures) this->*figure += other.*figure;
  is_partial |= other.is_partial;
  return *this;
}

Cost Cost::operator*(double factor) const {
  Cost product = *this;
  for (const auto figure : kFigures) product.*figure *= factor;
  return product;
}

CostModel::CostModel(const Module& module, Accounting accounting)
    : module_(&module), accounting_(accounting), totals_(module.computations.size()) {
  for (const int32_t computation : CalleesFirst(module)) {
    for (int32_t i = 0; i < std::ssize(module.computations[computation].instructions); ++i)
      totals_[computation] += Of({computation, i});
  }
}

Cost CostModel::Of(Place place) const {
  const Site site = SiteOf(*module_, place);
  const Instruction& instruction = site.instruction;
  if (RunsCallees(instruction)) return OfCallees(instruction);
  if (instruction.op() == Op::kUnknown) return kUnknownCost;
  Cost cost;
  if (instruction.op() == Op::kCustomCall) {
    cost = OfCustomCall(site);
  } else {
    cost = Arithmetic(site);
    cost.bytes = Bytes(site);
    cost.unread_bytes = 0;
    if (accounting_ == Accounting::kOurs && instruction.op() == Op::kFusion) {
      cost.unread_bytes = cost.bytes - BytesReallyAccessed(site);
      cost.bytes -= FusedScratchBytes(site);
    }
    cost.collective_bytes += CollectiveBytes(instruction);
  }
  return std::isfinite(cost.flops + cost.transcendentals) ? cost : kUnknownCost;
}

std::vector<Place> CostModel::ProductsIn(Place fusion) const {
  std::vector<Place> products, waiting = {fusion};
  std::set<int32_t> seen;
  for (size_t next = 0; next < waiting.size(); ++next) {
    const Instruction& outer = module_->At(waiting[next]);
    if (outer.op() != Op::kFusion || !seen.insert(outer.callees[0]).second) continue;
    Place place{outer.callees[0], 0};
    for (const Instruction& inner : module_->computations[place.computation].instructions) {
      if (inner.op() == Op::kFusion) {
        waiting.push_back(place);
      } else if (Of(place).matmul_flops > 0) {
        products.push_back(place);
      }
      ++place.instruction;
    }
  }
  std::ranges::stable_sort(products, {}, [&](Place product) { return -Of(product).matmul_flops; });
  return products;
}

Cost CostModel::OfCallees(const Instruction& instruction) const {
  Cost cost;
  for (const int32_t callee : instruction.callees) {
    const Cost before = cost;
    cost += totals_[callee];
    if (instruction.op() != Op::kConditional) continue;
    for (const auto figure : kFigures)
      cost.*figure = std::max(before.*figure, totals_[callee].*figure);
  }
  return cost;
}

Cost CostModel::OfCustomCall(const Site& site) const {
  if (accounting_ == Accounting::kXla) return {.flops = -1, .bytes = -1, .is_partial = true};
  const Instruction& call = site.instruction;
  const Target& target = TargetOf(call);
  if (target.is_free()) return {};
  if (target.role == Target::Role::kOffloads && call.callees.size() == 1) return OfCallees(call);
  if (const std::optional<Cost> stated = StatedCost(call)) return *stated;
  const std::optional<double> flops = LibraryFlops(site);
  std::optional<Cost> cost = flops ? OfProducts(*flops) : RoutineArithmetic(site);
  if (!cost) return kUnknownCost;
  cost->bytes = CallBytes(site);
  return *cost;
}

Cost CostModel::Arithmetic(const Site& site) const {
  const Instruction& instruction = site.instruction;
  const Shape& result = instruction.shape->shape;
  switch (instruction.op()) {
    case Op::kCopy: return {};
    case Op::kFusion: return totals_[instruction.callees[0]];
    case Op::kDot:
    case Op::kScaledDot:
      return OfProducts(DotFlops(site.operand_shape(0), result, instruction.attributes.dot()));
    case Op::kRaggedDot: return OfProducts(RaggedDotFlops(site, accounting_));
    case Op::kConvolution:
      return OfProducts(ConvolutionFlops(site.operand_shape(0), result, instruction.attributes));
    case Op::kFft: return {.flops = FftFlops(site)};
    case Op::kCholesky: return {.flops = CholeskyFlops(result)};
    case Op::kTriangularSolve:
      return {.flops = TriangularSolveFlops(site.operand_shape(0), result)};
    case Op::kSort: return {.flops = SortFlops(result)};
    case Op::kAllReduce:
    case Op::kAllReduceStart: return {.flops = AllElements(result)};
    case Op::kRng:
    case Op::kRngBitGenerator: return {.transcendentals = AllElements(result)};
    case Op::kMap:
    case Op::kReduce:
    case Op::kReduceWindow:
    case Op::kScan:
    case Op::kScatter:
    case Op::kSelectAndScatter: return AppliedArithmetic(site);
    default: break;
  }
  if (!instruction.opcode->Is(Opcode::kElementwise)) return {};
  return IsTranscendental(*instruction.opcode) ? Cost{.transcendentals = ElementsOf(result)}
                                               : Cost{.flops = ElementsOf(result)};
}

// Returns the arithmetic of an instruction that applies a computation to elements.
Cost CostModel::AppliedArithmetic(const Site& site) const {
  const Instruction& instruction = site.instruction;
  if (instruction.operands.empty()) return kUnknownCost;
  const Cost& applied = totals_[instruction.callees[0]];
  const double results = ElementsOf(instruction.shape->shape);
  const Shape& last_operand = site.operand_shape(instruction.operands.size() - 1);
  switch (instruction.op()) {
    case Op::kReduce: return applied * std::max(ElementsOf(site.operand_shape(0)) - results, 0.0);
    case Op::kReduceWindow: return applied * WindowSteps(site, accounting_);
    case Op::kScatter: return applied * ElementsOf(last_operand);
    case Op::kSelectAndScatter: {
      Cost each = applied * (WindowElements(instruction.attributes.window()) - 1);
      each += totals_[instruction.callees[kScatterer]];
      return each * ElementsOf(site.operand_shape(1));
    }
    case Op::kScan: {
      if (accounting_ == Accounting::kXla)
        return applied * ElementsOf(site.operand_shape(instruction.operands.size() > 1 ? 1 : 0));
      const Index dims = instruction.attributes.dimensions();
      return applied * SizeOf(site.operand_shape(0), dims.empty() ? -1 : dims[0]);
    }
    default: return applied * results;
  }
}

// XLA counts the arrays of a barrier, and those of an async operation once for each of its steps.
double CostModel::Bytes(const Site& site) const {
  const Instruction& instruction = site.instruction;
  if (accounting_ == Accounting::kXla) return BytesAccessed(site);
  switch (instruction.op()) {
    case Op::kOptBarrier:
    case Op::kAsyncUpdate: return 0;
    // Their results include the operands.
    case Op::kAllGatherStart:
    case Op::kCollectivePermuteStart:
    case Op::kCopyStart:
    case Op::kSend: return ArrayBytes(instruction.shape->shape);
    default: return instruction.opcode->Is(Opcode::kEnds) ? 0 : BytesAccessed(site);
  }
}

}  // namespace xlatool
