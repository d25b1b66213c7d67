#include "hlo/ir/opcodes.h"

#include <algorithm>
#include <array>

#include "core/name_map.h"

namespace xlatool {
namespace {

using enum Shown;
using S = Spelling;

// clang-format off
constexpr auto kAttributes = std::to_array<Attribute>({
    {"algorithm",                      "precision_config.algorithm", S::kLowerEnum, kIfSet, "ALG_"},
    {"algorithm/rng",                  "rng_algorithm", S::kLowerEnum, kRequired},
    {"api_version",                    "custom_call_api_version", S::kEnum, kIfNotOne},
    {"async_execution_thread",         "async_execution_thread", S::kThread},
    {"batch_group_count",              "batch_group_count", S::kInteger, kIfNotOne},
    {"body",                           "0", S::kCallee, kRequired},
    {"branch_computations",            "0", S::kCallees},
    {"called_computations",            "0", S::kCallees},
    {"calls",                          "0", S::kCallee, kRequired},
    {"channel_id",                     "channel_id", S::kChannel},
    {"collapsed_slice_dims",           "gather_dimension_numbers.collapsed_slice_dims", S::kIntegers, kRequired},
    {"condition",                      "1", S::kCallee, kRequired},
    {"constrain_layout",               "constrain_layout", S::kBool},
    {"control-predecessors",           "control_predecessor_ids", S::kControlPredecessors},
    {"convolution_kind",               "conv_kind", S::kLowerEnum, kIfSet, "CONVOLUTION_KIND_"},
    {"cross_program_prefetch_index",   "cross_program_prefetch_index", S::kInteger},
    {"custom_call_has_side_effect",    "custom_call_has_side_effect", S::kBool},
    {"custom_call_target",             "custom_call_target", S::kString, kRequired},
    {"delta",                          "delta", S::kInteger, kRequired},
    {"dim_labels",                     "convolution_dimension_numbers", S::kDimLabels, kRequired},
    {"dim_labels/optional",            "convolution_dimension_numbers", S::kDimLabels},
    {"dimensions",                     "dimensions", S::kIntegers, kRequired},
    {"dimensions/broadcast",           "dimensions", S::kIntegers, kAlways},
    {"dimensions/map",                 "dimensions", S::kMapDimensions, kAlways},
    {"dimensions/one",                 "dimensions", S::kIntegers, kRequired},
    {"dimensions/optional",            "dimensions", S::kIntegers},
    {"direction",                      "comparison_direction", S::kWord, kRequired, "EQ NE GE GT LE LT"},
    {"distribution",                   "distribution", S::kLowerEnum, kRequired},
    {"domain",                         "domain_entry_sharding", S::kDomain, kRequired},
    {"dynamic_slice_sizes",            "dynamic_slice_sizes", S::kIntegers, kRequired},
    {"epsilon",                        "epsilon", S::kFloat, kRequired},
    {"exponent_bits",                  "exponent_bits", S::kInteger, kRequired},
    {"false_computation",              "1", S::kCallee},
    {"feature_group_count",            "feature_group_count", S::kInteger, kIfNotOne},
    {"feature_index",                  "feature_index", S::kInteger, kRequired},
    {"fft_length",                     "fft_length", S::kIntegers, kRequired},
    {"fft_type",                       "fft_type", S::kEnum, kRequired},
    {"frontend_attributes",            "frontend_attributes", S::kFrontendAttributes},
    {"has_dynamic_root",               "has_dynamic_root", S::kBool, kNewer},
    {"index",                          "tuple_index", S::kInteger, kRequired},
    {"index_vector_dim/gather",        "gather_dimension_numbers.index_vector_dim", S::kInteger, kRequired},
    {"index_vector_dim/scatter",       "scatter_dimension_numbers.index_vector_dim", S::kInteger, kRequired},
    {"indices_are_sorted",             "indices_are_sorted", S::kBool},
    {"infeed_config",                  "infeed_config", S::kString},
    {"inferred_dimension",             "dimensions", S::kFirstInteger},
    {"input_batching_dims",            "scatter_dimension_numbers.input_batching_dims", S::kIntegers},
    {"inserted_window_dims",           "scatter_dimension_numbers.inserted_window_dims", S::kIntegers, kRequired},
    {"iota_dimension",                 "dimensions", S::kFirstInteger, kRequired},
    {"is_associative",                 "is_associative", S::kTriState},
    {"is_composite",                   "is_composite", S::kBool},
    {"is_host_transfer",               "is_host_transfer", S::kBool},
    {"is_reverse",                     "is_reverse", S::kBool},
    {"is_stable",                      "is_stable", S::kBool},
    {"is_stable/topk",                 "is_stable", S::kBool, kNewer},
    {"k",                              "k", S::kInteger, kRequired},
    {"kind",                           "fusion_kind", S::kWord, kRequired},
    {"largest",                        "largest", S::kBool, kAlways},
    {"left_side",                      "triangular_solve_options.left_side", S::kBool},
    {"lhs_batch_dims",                 "dot_dimension_numbers.lhs_batch_dimensions", S::kIntegers},
    {"lhs_batch_dims/ragged",          "ragged_dot_dimension_numbers.dot_dimension_numbers.lhs_batch_dimensions", S::kIntegers},
    {"lhs_contracting_dims",           "dot_dimension_numbers.lhs_contracting_dimensions", S::kIntegers, kAlways},
    {"lhs_contracting_dims/ragged",    "ragged_dot_dimension_numbers.dot_dimension_numbers.lhs_contracting_dimensions", S::kIntegers, kAlways},
    {"lhs_ragged_dims",                "ragged_dot_dimension_numbers.lhs_ragged_dimensions", S::kIntegers},
    {"literal",                        "literal", S::kLiteral},
    {"lower/cholesky",                 "cholesky_options.lower", S::kBool},
    {"lower/solve",                    "triangular_solve_options.lower", S::kBool},
    {"mantissa_bits",                  "mantissa_bits", S::kInteger, kRequired},
    {"num_carries",                    "num_carries", S::kInteger, kRequired},
    {"offset_dims",                    "gather_dimension_numbers.offset_dims", S::kIntegers, kRequired},
    {"operand_batching_dims",          "gather_dimension_numbers.operand_batching_dims", S::kIntegers},
    {"operand_layout_constraints",     "operand_shapes_with_layout", S::kShapes},
    {"operand_precision",              "precision_config.operand_precision", S::kPrecisions},
    {"origin",                         "original_value", S::kOrigin},
    {"outfeed_config",                 "outfeed_config", S::kString},
    {"outfeed_shape",                  "outfeed_shape", S::kShape, kAlways},
    {"output_to_operand_aliasing",     "output_operand_aliasing", S::kAliasing},
    {"padding",                        "padding_config", S::kPadding, kRequired},
    {"padding_type",                   "padding_type", S::kEnum},
    {"parameter_replication",          "parameter_replication", S::kReplication},
    {"replica_groups",                 "collective_device_list", S::kReplicaGroups, kAlways},
    {"result_accuracy",                "result_accuracy", S::kResultAccuracy},
    {"rhs_batch_dims",                 "dot_dimension_numbers.rhs_batch_dimensions", S::kIntegers},
    {"rhs_batch_dims/ragged",          "ragged_dot_dimension_numbers.dot_dimension_numbers.rhs_batch_dimensions", S::kIntegers},
    {"rhs_contracting_dims",           "dot_dimension_numbers.rhs_contracting_dimensions", S::kIntegers, kAlways},
    {"rhs_contracting_dims/ragged",    "ragged_dot_dimension_numbers.dot_dimension_numbers.rhs_contracting_dimensions", S::kIntegers, kAlways},
    {"rhs_group_dims",                 "ragged_dot_dimension_numbers.rhs_group_dimensions", S::kIntegers},
    {"scatter",                        "1", S::kCallee, kRequired},
    {"scatter_dims_to_operand_dims",   "scatter_dimension_numbers.scatter_dims_to_operand_dims", S::kIntegers, kRequired},
    {"scatter_indices_batching_dims",  "scatter_dimension_numbers.scatter_indices_batching_dims", S::kIntegers},
    {"schedule",                       "custom_call_schedule", S::kEnum},
    {"select",                         "0", S::kCallee, kRequired},
    {"sharding",                       "sharding", S::kSharding},
    {"slice",                          "slice_dimensions", S::kSlice, kRequired},
    {"slice_sizes/gather",             "gather_slice_sizes", S::kIntegers, kRequired},
    {"slice_sizes/permute",            "dynamic_slice_sizes", S::kSliceSizes},
    {"source_target_pairs",            "source_target_pairs", S::kPairs, kRequired},
    {"sparsity_config",                "sparsity_config", S::kSparsity},
    {"start_index_map",                "gather_dimension_numbers.start_index_map", S::kIntegers, kRequired},
    {"start_indices_batching_dims",    "gather_dimension_numbers.start_indices_batching_dims", S::kIntegers},
    {"statistics",                     "statistics_viz", S::kStatistics},
    {"to_apply",                       "0", S::kCallee, kRequired},
    {"transpose_a",                    "triangular_solve_options.transpose_a", S::kEnum},
    {"true_computation",               "0", S::kCallee},
    {"type",                           "comparison_type", S::kComparisonType, kIfSet, "FLOAT TOTALORDER SIGNED UNSIGNED"},
    {"unique_indices",                 "unique_indices", S::kBool},
    {"unit_diagonal",                  "triangular_solve_options.unit_diagonal", S::kBool},
    {"update_window_dims",             "scatter_dimension_numbers.update_window_dims", S::kIntegers, kRequired},
    {"use_global_device_ids",          "use_global_device_ids", S::kBool},
    {"window",                         "window", S::kWindow},
    {"window/call",                    "window", S::kWindow},
});

constexpr std::string_view kCommon = "sharding frontend_attributes control-predecessors statistics result_accuracy origin";

struct Row {
  std::string_view names;  // All opcodes that are alike.
  int operands;
  Infer infer;
  std::string_view attributes = {};
};

constexpr int kAny = Opcode::kVariadic;
using I = Infer;

constexpr auto kRows = std::to_array<Row>({
    {"acos acosh asin asinh atanh cbrt ceil copy cosh cosine count-leading-zeros erf exponential "
     "exponential-minus-one floor log log-plus-one logistic negate not opt-barrier popcnt "
     "round-nearest-afz round-nearest-even rsqrt sign sine sinh sqrt tan tanh", 1, I::kOperand},
    {"add and atan2 divide maximum minimum mulhi multiply or power remainder shift-left "
     "shift-right-arithmetic shift-right-logical subtract xor", 2, I::kElementwise},
    {"all-gather-done all-reduce-done bitcast bitcast-convert collective-permute-done convert copy-done", 1, I::kNever},
    {"abs imag real", 1, I::kReal},
    {"add-dependency", 2, I::kOperand},
    {"after-all", kAny, I::kToken},
    {"all-gather all-gather-start", kAny, I::kNever, "channel_id replica_groups constrain_layout dimensions/one use_global_device_ids"},
    {"all-reduce all-reduce-start", kAny, I::kNever, "channel_id replica_groups constrain_layout use_global_device_ids to_apply"},
    {"all-to-all", kAny, I::kNever, "channel_id replica_groups constrain_layout dimensions/optional"},
    {"async-done", 1, I::kNever},
    {"async-start", kAny, I::kNever, "async_execution_thread output_to_operand_aliasing calls"},
    {"async-update dynamic-reshape dynamic-update-slice", kAny, I::kNever},
    {"batch-norm-grad", 5, I::kBatchNorm, "epsilon feature_index"},
    {"batch-norm-inference", 5, I::kOperand, "epsilon feature_index"},
    {"batch-norm-training", 3, I::kBatchNorm, "epsilon feature_index"},
    {"broadcast", 1, I::kBroadcast, "dimensions/broadcast"},
    {"call", kAny, I::kCallee, "to_apply is_composite"},
    {"cholesky", 1, I::kOperand, "lower/cholesky"},
    {"clamp", 3, I::kSecondOperand},
    {"collective-broadcast", kAny, I::kNever, "channel_id replica_groups constrain_layout has_dynamic_root"},
    {"collective-permute collective-permute-start", kAny, I::kNever, "channel_id source_target_pairs slice_sizes/permute"},
    {"compare", 2, I::kPred, "direction type"},
    {"complex", 2, I::kComplex},
    {"concatenate", kAny, I::kConcatenate, "dimensions/one"},
    {"conditional", kAny, I::kCallee, "true_computation false_computation branch_computations"},
    {"constant", 0, I::kNever},
    {"convolution", 2, I::kConvolution, "window dim_labels feature_group_count batch_group_count convolution_kind "
                                        "operand_precision algorithm sparsity_config"},
    {"copy-start", 1, I::kNever, "cross_program_prefetch_index"},
    {"custom-call", kAny, I::kNever, "window/call dim_labels/optional feature_group_count batch_group_count operand_precision "
                                     "algorithm padding_type custom_call_target operand_layout_constraints "
                                     "custom_call_has_side_effect literal output_to_operand_aliasing schedule api_version "
                                     "called_computations"},
    {"domain", 1, I::kOperand, "domain"},
    {"dot", 2, I::kDot, "lhs_batch_dims lhs_contracting_dims rhs_batch_dims rhs_contracting_dims operand_precision algorithm"},
    {"dynamic-slice", kAny, I::kNever, "dynamic_slice_sizes"},
    {"fft", 1, I::kFft, "fft_type fft_length"},
    {"fusion", kAny, I::kNever, "kind output_to_operand_aliasing calls"},
    {"gather", 2, I::kGather, "offset_dims collapsed_slice_dims start_index_map operand_batching_dims "
                              "start_indices_batching_dims index_vector_dim/gather slice_sizes/gather indices_are_sorted"},
    {"get-dimension-size", 1, I::kGetSize, "dimensions/one"},
    {"get-tuple-element", 1, I::kTupleElement, "index"},
    {"infeed", 1, I::kNever, "infeed_config"},
    {"iota", 0, I::kNever, "iota_dimension"},
    {"is-finite", 1, I::kPred},
    {"map", kAny, I::kMap, "dimensions/map to_apply"},
    {"outfeed", 2, I::kNever, "outfeed_shape outfeed_config"},
    {"pad", 2, I::kPad, "padding"},
    {"parameter", 0, I::kNever, "parameter_replication"},
    {"partition-id replica-id", 0, I::kId},
    {"ragged-all-to-all", 6, I::kNever, "channel_id replica_groups constrain_layout"},
    {"ragged-dot", 3, I::kRaggedDot, "lhs_batch_dims/ragged lhs_contracting_dims/ragged rhs_batch_dims/ragged "
                                     "rhs_contracting_dims/ragged lhs_ragged_dims rhs_group_dims operand_precision algorithm"},
    {"recv recv-done send-done", 1, I::kNever, "channel_id is_host_transfer"},
    {"reduce", kAny, I::kReduce, "dimensions to_apply"},
    {"reduce-precision", 1, I::kNever, "exponent_bits mantissa_bits"},
    {"reduce-scatter", kAny, I::kNever, "channel_id replica_groups constrain_layout use_global_device_ids dimensions/one to_apply"},
    {"reduce-window", kAny, I::kReduceWindow, "window to_apply"},
    {"reshape", 1, I::kNever, "inferred_dimension"},
    {"reverse", 1, I::kOperand, "dimensions"},
    {"rng", kAny, I::kNever, "distribution"},
    {"rng-bit-generator", 1, I::kNever, "algorithm/rng"},
    {"rng-get-and-update-state", 0, I::kNever, "delta"},
    {"scaled-dot", 4, I::kDot, "lhs_batch_dims lhs_contracting_dims rhs_batch_dims rhs_contracting_dims operand_precision algorithm"},
    {"scan", kAny, I::kScan, "dimensions/one num_carries is_reverse is_associative to_apply"},
    {"scatter", kAny, I::kScatter, "update_window_dims inserted_window_dims scatter_dims_to_operand_dims input_batching_dims "
                                   "scatter_indices_batching_dims index_vector_dim/scatter indices_are_sorted unique_indices to_apply"},
    {"select", 3, I::kSecondOperand},
    {"select-and-scatter", 3, I::kOperand, "window select scatter"},
    {"send", 2, I::kNever, "channel_id is_host_transfer"},
    {"set-dimension-size", 2, I::kSetSize, "dimensions/one"},
    {"slice", 1, I::kNever, "slice"},
    {"sort", kAny, I::kSort, "dimensions/one is_stable to_apply"},
    {"stochastic-convert", 2, I::kNever},
    {"topk", 1, I::kTopK, "k largest is_stable/topk"},
    {"transpose", 1, I::kTranspose, "dimensions"},
    {"triangular-solve", 2, I::kSecondOperand, "left_side lower/solve unit_diagonal transpose_a"},
    {"tuple", kAny, I::kTuple},
    {"while", 1, I::kOperand, "condition body"},
});
// clang-format on

Opcode MakeOpcode(std::string_view name, const Row& row) {
  Opcode opcode{name, row.operands, row.infer};
  for (const std::string_view keys : {row.attributes, kCommon}) {
    for (const std::string_view key : Split(keys, ' ')) {
      const auto found =
          std::lower_bound(kAttributes.begin(), kAttributes.end(), key,
                           [](const Attribute& a, std::string_view k) { return a.key < k; });
      if (!key.empty()) opcode.attributes.push_back(&*found);
    }
  }
  return opcode;
}

static_assert(std::is_sorted(kAttributes.begin(), kAttributes.end(),
                             [](const Attribute& a, const Attribute& b) { return a.key < b.key; }));

}  // namespace

const Attribute* Opcode::Find(std::string_view attribute_name) const {
  for (const Attribute* attribute : attributes) {
    if (attribute->key.starts_with(attribute_name) && attribute->name() == attribute_name)
      return attribute;
  }
  return nullptr;
}

bool Opcode::is_collective() const {
  return Find("channel_id") || name.starts_with("all-") || name.starts_with("collective-");
}

bool Opcode::is_elementwise() const {
  constexpr auto kOthers =
      std::to_array<std::string_view>({"bitcast-convert", "clamp", "convert", "map",
                                       "reduce-precision", "select", "stochastic-convert"});
  const bool is_unary = infer == Infer::kOperand &&
                        kRows[0].names.find(name) != std::string_view::npos &&
                        name != "opt-barrier";
  return is_unary || infer == Infer::kElementwise || infer == Infer::kPred ||
         infer == Infer::kReal || infer == Infer::kComplex || std::ranges::count(kOthers, name) > 0;
}

std::span<const Attribute> AllAttributes() { return kAttributes; }

std::span<const Opcode> AllOpcodes() {
  static const std::vector<Opcode> kOpcodes = [] {
    std::vector<Opcode> opcodes;
    for (const Row& row : kRows) {
      for (const std::string_view name : Split(row.names, ' '))
        opcodes.push_back(MakeOpcode(name, row));
    }
    return opcodes;
  }();
  return kOpcodes;
}

const Opcode& OpcodeNamed(std::string_view name) {
  static const Opcode kUnknown = MakeOpcode("", {"", kAny, Infer::kNever, "called_computations"});
  static const auto kByName = [] {
    NameMap<const Opcode*> by_name;
    for (const Opcode& opcode : AllOpcodes()) by_name[opcode.name] = &opcode;
    return by_name;
  }();
  const auto found = kByName.find(name);
  return found == kByName.end() ? kUnknown : *found->second;
}

Renamed CurrentOpcode(std::string_view name) {
  constexpr auto kRenamed = std::to_array<std::pair<std::string_view, Renamed>>({
      {"equal-to", {"compare", "EQ"}},
      {"not-equal-to", {"compare", "NE"}},
      {"greater-than-or-equal-to", {"compare", "GE"}},
      {"greater-than", {"compare", "GT"}},
      {"less-than-or-equal-to", {"compare", "LE"}},
      {"less-than", {"compare", "LT"}},
      {"cross-replica-sum", {"all-reduce"}},
      {"generate-token", {"after-all"}},
      {"logical-and", {"and"}},
      {"logical-or", {"or"}},
      {"logical-not", {"not"}},
  });
  for (const auto& [old, current] : kRenamed) {
    if (old == name) return current;
  }
  return {name};
}

absl::Status CheckCounts(const Instruction& instruction, const Opcode& opcode) {
  const auto operands = static_cast<int64_t>(instruction.operands.size()),
             callees = static_cast<int64_t>(instruction.callees.size());
  const std::string_view name = opcode.name;
  const auto wrong = [&](const auto& wanted) {
    return Error(name, " takes ", wanted, ", not ", operands);
  };
  if (opcode.operands != kAny && operands != opcode.operands)
    return wrong(Count(opcode.operands, "operand"));
  if (opcode.operands == kAny && !name.empty()) {
    if (name.starts_with("reduce") && name != "reduce-scatter" &&
        (operands == 0 || operands % 2 != 0))
      return wrong("an initial value for each input");
    if (name == "scatter" && (operands < 3 || operands % 2 == 0))
      return wrong("inputs, indices and an update for each input");
    if (name == "conditional" && (callees == 0 || operands != callees + 1))
      return wrong(Cat("an index and an operand for each of its ", callees, " branches"));
    if (name == "dynamic-update-slice" && operands < 2) return wrong("two operands or more");
    if (operands == 0 && (name.starts_with("dynamic-") || name == "async-update" ||
                          name == "sort" || name == "concatenate"))
      return wrong("one operand or more");
  }
  int64_t least = 0,
          most = name.starts_with("async-") ? 1 : 0;  // Older XLA names the callee on every step.
  for (const Attribute* attribute : opcode.attributes) {
    least += attribute->spelling == S::kCallee && attribute->shown == kRequired;
    if (attribute->spelling == S::kCallees) most = INT64_MAX;
  }
  if (callees < least || callees > std::max(least, most))
    return Error(name, " calls ", Count(least, "computation"), ", not ", callees);
  return absl::OkStatus();
}

}  // namespace xlatool
