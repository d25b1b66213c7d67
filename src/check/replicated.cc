// The rule `replicated`: a large argument is whole on every device, while others like it are split.
#include <algorithm>
#include <map>
#include <set>

#include "attribution/argument_trees.h"
#include "check/rule.h"
#include "check/savings.h"
#include "core/number_text.h"
#include "shape/size.h"

namespace xlatool {
namespace {

struct Leaf {
  const PlacedArray* array;
  std::string tree;  // It is empty if the arguments have no labels.
  bool is_returned;  // A result has its shape, as it has for what a step trains.

  const Shape& shape() const { return *array->whole; }
  int64_t shards() const { return array->sharding->ShardCount(); }
};

// Returns the arguments that may be weights, in order.
std::vector<Leaf> WeightsOf(const Subject& subject, const ShardingAnswer& sharding) {
  const std::vector<std::string> trees = ArgumentTrees(subject.module());
  std::map<Index, int64_t> spare_results;  // By their dimensions, less the arguments with those.
  for (const PlacedArray& array : sharding.arrays) {
    if (array.whole) spare_results[array.whole->dims] += array.is_result() ? 1 : -1;
  }
  std::vector<Leaf> leaves;
  for (const PlacedArray& array : sharding.arrays) {
    std::string_view number = array.name;
    if (!ConsumePrefix(number, "arg.") || !array.whole || !array.sharding ||
        array.whole->rank() < 2)
      continue;
    const size_t parameter = ParseInteger<uint64_t>(number).value_or(SIZE_MAX);
    leaves.push_back({&array, parameter < trees.size() ? trees[parameter] : "",
                      spare_results[array.whole->dims] >= 0});
  }
  return leaves;
}

// A tree can hold the batch too, as a simulator's state does in reinforcement learning. That is
// split only along its first dimension, is never gathered, and lies at another depth than a weight.
bool MayBeBatch(const Leaf& split, const Leaf& whole, const ShardingAnswer& sharding) {
  const auto depth = [](const Leaf& leaf) {
    return std::ranges::count_if(leaf.array->label, [](char c) { return c == '[' || c == '.'; });
  };
  return depth(split) != depth(whole) &&
         PieceCount(split.array->sharding->AxesOf(0)) == split.shards() &&
         sharding.expected_gathers == 0 &&
         std::ranges::count(sharding.lines, CollectiveCause::kArgument, &TrafficLine::cause) == 0;
}

// Whether a split argument shows that the whole one was meant to be split too. The batch does not.
// Nor does an optimizer's state for the weights before it, as that is how ZeRO-1 lays them out.
bool IsModelFor(const Leaf& split, const Leaf& whole, const ShardingAnswer& sharding) {
  constexpr int64_t kMostTimesSmaller = 64;
  const Shape& shape = split.shape();
  if (split.shards() == 1 || LeafBytes(shape) < LeafBytes(whole.shape()) / kMostTimesSmaller ||
      shape.type->is_float() != whole.shape().type->is_float())
    return false;
  if (!split.tree.empty() && split.tree == whole.tree) return !MayBeBatch(split, whole, sharding);
  if (split.is_returned && whole.is_returned && shape.dims == whole.shape().dims)
    return split.array < whole.array;
  // Weights that are passed one by one have no tree. Unlike a batch, they can be split by columns.
  const bool are_lone = split.tree == split.array->label && whole.tree == whole.array->label;
  return are_lone && shape.rank() == 2 && PieceCount(split.array->sharding->AxesOf(0)) == 1 &&
         shape.type == whole.shape().type;
}

// Puts the model's axes on dimensions that they divide: their own, or else the longest.
Sharding ShardingLike(const Leaf& model, const Shape& shape) {
  Sharding sharding = *model.array->sharding;
  sharding.open_dims = 0;
  if (model.shape().dims == shape.dims) return sharding;
  Index free = Sequence(0, shape.rank());
  // Of equal lengths the last is taken, because a scan over layers slices the first.
  std::ranges::sort(free, std::greater(),
                    [&](int64_t dim) { return std::pair(shape.dims[dim], dim); });
  const std::vector<Axes> wanted = std::exchange(sharding.dims, std::vector<Axes>(shape.rank()));
  std::vector<const Axes*> unplaced;
  const auto place = [&](const Axes& axes, auto is_wanted) {
    const auto dim = std::ranges::find_if(free, [&](int64_t one) {
      return shape.dims[one] % PieceCount(axes) == 0 && is_wanted(shape.dims[one]);
    });
    if (dim == free.end()) return false;
    sharding.dims[*dim] = axes;
    free.erase(dim);
    return true;
  };
  for (size_t dim = 0; dim < wanted.size(); ++dim) {
    const auto has_same_length = [&](int64_t length) { return length == model.shape().dims[dim]; };
    if (!wanted[dim].empty() && !place(wanted[dim], has_same_length))
      unplaced.push_back(&wanted[dim]);
  }
  for (const Axes* axes : unplaced) place(*axes, [](int64_t /*length*/) { return true; });
  return sharding;
}

struct WholeArgument {
  const Leaf *leaf, *model;
  Sharding proposed;

  int64_t saved() const {
    return leaf->array->bytes_per_device - leaf->array->bytes_per_device / proposed.ShardCount();
  }
};

std::optional<WholeArgument> WithModel(const Leaf& whole, const std::vector<Leaf>& leaves,
                                       const ShardingAnswer& sharding) {
  const auto likeness = [&](const Leaf& leaf) {
    const Shape& shape = leaf.shape();
    return std::tuple(shape.dims == whole.shape().dims, shape.rank() == whole.shape().rank(),
                      leaf.shards(), LeafBytes(shape));
  };
  const Leaf* model = nullptr;
  for (const Leaf& leaf : leaves) {
    if (IsModelFor(leaf, whole, sharding) && (!model || likeness(leaf) > likeness(*model)))
      model = &leaf;
  }
  if (!model) return std::nullopt;
  WholeArgument argument{&whole, model, ShardingLike(*model, whole.shape())};
  if (argument.saved() == 0) return std::nullopt;
  return argument;
}

// An array's gradient, its copy in another type and its update are whole because it is.
int64_t SavedWithTemporaries(const std::vector<WholeArgument>& arguments, const Subject& subject) {
  int64_t own = 0;
  std::map<Index, int64_t> shards;  // By the sorted lengths, since layouts differ.
  const auto lengths = [](Index dims) {
    std::ranges::sort(dims);
    return dims;
  };
  for (const WholeArgument& argument : arguments) {
    own = AddBytes(own, argument.saved());
    shards[lengths(argument.leaf->shape().dims)] = argument.proposed.ShardCount();
  }
  const MemoryProfile& profile = subject.memory.memory.profile;
  std::set<int64_t> of_arguments;  // Their allocations also hold the results that replace them.
  for (const LiveValue& value : profile.liveness.values) {
    if (value.is_argument) of_arguments.insert(value.allocation);
  }
  const auto bytes_if_split = [&](const LiveValue& value) {
    const auto found = shards.find(lengths(value.shape->dims));
    if (found == shards.end() || of_arguments.contains(value.allocation)) return value.bytes;
    return value.bytes / found->second;
  };
  return AddBytes(own, SavedAtPeak(profile, bytes_if_split));
}

absl::Status CheckReplicated(const Subject& subject, Findings& findings) {
  if (subject.partitions == 1) {
    findings.Pass();
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const ShardingAnswer* sharding, subject.sharding.Get());
  const std::string& program = subject.module().name;
  const std::vector<Leaf> leaves = WeightsOf(subject, *sharding);
  std::vector<WholeArgument> whole;
  for (const Leaf& leaf : leaves) {
    if (leaf.shards() > 1 || !findings.IsLarge(leaf.array->bytes_per_device) ||
        findings.IsIgnored({.program = program, .label = leaf.array->title()}))
      continue;
    if (std::optional<WholeArgument> argument = WithModel(leaf, leaves, *sharding))
      whole.push_back(*argument);
  }
  if (whole.empty()) return absl::OkStatus();
  std::ranges::stable_sort(whole, std::greater(), &WholeArgument::saved);
  const auto spec_of = [&](const Sharding& lying, const Leaf& leaf) {
    return sharding->layout.Text(lying, leaf.shape().rank());
  };
  const auto& [leaf, model, proposed] = whole[0];
  Finding finding{
      .at = {.program = program, .label = leaf->array->title()},
      .message = Cat("All ", sharding->layout.partitions, " devices hold the whole of its ",
                     HumanBytes(leaf->array->bytes_per_device), ", while ", model->array->title(),
                     " is split as ", spec_of(*model->array->sharding, *model), "."),
      .fix = Cat("Give it the spec ", spec_of(proposed, *leaf),
                 " where it is made or placed, and in in_shardings and out_shardings."),
      .bytes = SavedWithTemporaries(whole, subject)};
  if (whole.size() > 1) Append(finding.message, " These are whole too:");
  for (const WholeArgument& other : std::span(whole).subspan(1))
    finding.details.push_back(Cat(other.leaf->array->title(), ", ",
                                  HumanBytes(other.leaf->array->bytes_per_device), ": use ",
                                  spec_of(other.proposed, *other.leaf)));
  findings.Add(std::move(finding));
  return absl::OkStatus();
}

const Registration<Rule> kReplicatedRule({.name = "replicated", .of_program = CheckReplicated});

}  // namespace
}  // namespace xlatool
