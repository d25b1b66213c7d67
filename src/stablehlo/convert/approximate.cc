// JAX's `approx_max_k` and `approx_min_k`. A TPU first keeps the best of each few candidates, and
// then sorts those. Other backends only sort.
#include <bit>
#include <cmath>

#include "absl/strings/str_format.h"
#include "shape/size.h"
#include "stablehlo/convert/conversions.h"

namespace xlatool::stablehlo::convert {
namespace {

struct Thinning {
  int64_t size;  // How many candidates are left.
  int halvings = 0;
};

int CeilingOfLog2(uint64_t value) { return value < 2 ? 0 : std::bit_width(value - 1); }

// As few candidates as still hold the share `recall` of the best k, on average.
Thinning ThinningOf(const Fields& config, int64_t size, int rank, int64_t k) {
  constexpr int64_t kLanes = 128, kLanesOfVector = 1024;
  const int64_t lanes = rank == 1 ? kLanesOfVector : kLanes;
  const int64_t whole = std::max(config.Integer("reduction_input_size_override", -1), size);
  const double recall = config.Real("recall_target");
  Require(recall > 0 && recall <= 1 && k > 0, "it needs a positive k, and a recall in (0, 1]");
  if (size <= lanes) return {size};
  if (k == 1) return {lanes, CeilingOfLog2(CeilDiv(whole, lanes))};
  const double needed = static_cast<double>(1 - k) / std::log(recall);
  if (recall == 1 || needed >= static_cast<double>(whole)) return {size};
  const auto ratio = static_cast<uint64_t>(whole / std::max(static_cast<int64_t>(needed), lanes));
  const int halvings = std::min<int>(std::bit_width(ratio) - 1, CeilingOfLog2(size / lanes));
  if (halvings == 0) return {size};
  return {CeilDiv(CeilDiv(size, lanes), int64_t{1} << halvings) * lanes, halvings};
}

// Adds an instruction whose results are like `arrays`, but with that size in one dimension.
Nodes AddResized(Scope& scope, Recipe recipe, const Nodes& arrays, int64_t dim, int64_t size) {
  std::vector<Shape> shapes;
  for (const Node array : arrays) {
    Shape& shape = shapes.emplace_back(WithElements(scope.shape(array), *scope.shape(array).type));
    Require(dim < shape.rank(), "its operands differ in rank");
    shape.dims[dim] = size;
  }
  recipe.shape = scope.Share(TupleUnlessOne(shapes));
  return scope.Unpacked(scope.Add(recipe), arrays.size());
}

}  // namespace

void ApproximateTopK(Step& step, int64_t top_k) {
  Scope& scope = step.scope();
  const Fields config = Fields::Of(ConfigOf(step));
  const size_t count = step.op().result_count;
  const Shape& input = step.operand_shape(0);
  const int64_t dim = config.Integer("reduction_dim");
  const Entries& comparators = step.List("called_computations");
  Require(dim >= 0 && dim < input.rank(), "the operand has no such dimension");
  Require(comparators.size() == 1 && count > 0, "it needs one comparator, and results");
  const int32_t comparator = step.converter().Function(comparators[0].value->text).computation;
  const Thinning thinning = ThinningOf(config, input.dims[dim], input.rank(), top_k);
  const bool is_exact = config.Flag("is_fallback"), aggregates = config.Flag("aggregate_to_topk");

  Nodes arrays = step.operands(0, count);
  if (!is_exact && thinning.halvings > 0) {
    Proto proto = CallTo("PartialReduce", 2 * count);
    proto.set_backend_config(absl::StrFormat(
        R"({"log2_reduction": %d, "reduction_dim": %d, "to_apply_type": "comparator", )"
        R"("top_k": %d, "recall_target": %f})",
        thinning.halvings, dim, top_k, config.Real("recall_target")));
    arrays = AddResized(
        scope, {Op::kCustomCall, nullptr, step.operands(0, 2 * count), &proto, {comparator}},
        arrays, dim, thinning.size);
  }
  if (is_exact || aggregates) {
    Proto proto;
    proto.add_dimensions(dim);
    arrays = AddResized(scope, {Op::kSort, nullptr, arrays, &proto, {comparator}}, arrays, dim,
                        scope.shape(arrays[0]).dims[dim]);
    for (Node& array : arrays) {
      std::vector<SliceDim> ranges;
      for (const int64_t size : scope.shape(array).dims) ranges.push_back({0, size, 1});
      ranges[dim].limit = aggregates ? top_k : thinning.size;
      array = scope.Slice(array, ranges);
    }
  }
  for (const Node array : arrays) step.Give(array);
}

}  // namespace xlatool::stablehlo::convert
