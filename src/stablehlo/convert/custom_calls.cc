// Custom calls, and the checks of self-checking programs, which become custom calls.
#include <algorithm>

#include "core/number_text.h"
#include "shape/proto.h"
#include "stablehlo/convert/conversions.h"
#include "stablehlo/tree/elements.h"

namespace xlatool::stablehlo {
namespace {

void SetLayout(Shape& shape, const Attribute& minor_to_major) {
  const std::optional<Index> order = IntegersOf(minor_to_major);
  Require(order.has_value(), "a layout is a list of dimensions");
  if (shape.is_array()) shape.layout = Layout{*order};
}

// With symbolic sizes, the last operands hold the sizes of the results. They go once they are
// known.
void TakeResultSizes(const Step& step, Nodes& operands, std::vector<Shape>& results) {
  const Index places = step.AnyIntegers("indices_of_shape_operands");
  if (places.empty() || !step.converter().has_sizes) return;
  Require(places.size() == results.size(), "it needs the sizes of each result");
  for (size_t i = 0; i < places.size(); ++i) {
    const Index* sizes = step.scope().ElementsOf(step.operand(places[i]));
    if (!sizes) Fail(Unsupported("the sizes of its results depend on values"));
    if (results[i].is_array()) results[i] = ArrayShape(*results[i].type, *sizes);
  }
  operands.resize(std::ranges::min(places));
}

void ApplyLayouts(const Step& step, const Nodes& operands, std::vector<Shape>& results,
                  Proto& proto) {
  const Entries &of_operands = step.List("operand_layouts"),
                &of_results = step.List("result_layouts");
  if (of_operands.empty() && of_results.empty()) return;
  const bool is_one_tuple = results.size() == 1 && results[0].is_tuple();
  std::vector<Shape>& arrays = is_one_tuple ? results[0].children : results;
  Require(of_operands.size() >= operands.size() && of_results.size() == arrays.size(),
          "it needs a layout for each operand and result");
  for (size_t i = 0; i < arrays.size(); ++i) SetLayout(arrays[i], *of_results[i].value);
  proto.set_constrain_layout(true);
  for (size_t i = 0; i < operands.size(); ++i) {
    Shape shape = step.scope().shape(operands[i]);
    SetLayout(shape, *of_operands[i].value);
    ShapeToProto(step.scope().Share(shape)->shape, *proto.add_operand_shapes_with_layout());
  }
}

void FillSettings(const Step& step, Proto& proto) {
  proto.set_custom_call_has_side_effect(step.Flag("has_side_effect"));
  if (const Attribute* config = ConfigOf(step)) {
    proto.set_backend_config(AttributeText(*config));
    proto.set_custom_call_api_version(xla::API_VERSION_TYPED_FFI);
  } else {
    const int64_t version = step.Integer("api_version", xla::API_VERSION_ORIGINAL);
    if (version < 0 || version > xla::API_VERSION_TYPED_FFI)
      Fail(Unsupported("xlatool knows no api_version ", version));
    proto.set_backend_config(std::string(step.Text("backend_config", "")));
    proto.set_custom_call_api_version(static_cast<xla::CustomCallApiVersion>(version));
  }
  for (const Entry& listed : step.List("output_operand_aliases")) {
    const Fields fields = Fields::Of(listed.value);
    xla::OutputOperandAliasing& alias = *proto.add_output_operand_aliasing();
    Assign(alias.mutable_output_shape_index(), fields.AnyIntegers("output_tuple_indices"));
    alias.set_operand_index(fields.Integer("operand_index", 0));
    Assign(alias.mutable_operand_shape_index(), fields.AnyIntegers("operand_tuple_indices"));
  }
}

// Some targets stand for an op that StableHLO lacks, or lacked when the program was exported.
bool ConvertStandIn(Step& step, std::string_view target) {
  if (target == "mhlo.erf" || target == "mhlo.tan" || target == "mhlo.topk") {
    step.ConvertAs(*FindOp(target), step.Find("mhlo.attributes"));
  } else if (target == "ApproxTopK" && !step.operand_shape(0).is_unbounded()) {
    convert::ApproximateTopK(step, Fields::Of(ConfigOf(step)).Integer("top_k"));
  } else if (target == "ragged_all_to_all") {
    convert::RaggedAllToAll(step, Fields::Of(ConfigOf(step)));
  } else {
    return convert::SymbolicCall(step, target);
  }
  return true;
}

}  // namespace

Proto CallTo(std::string_view target, size_t operands) {
  Proto proto;
  proto.set_custom_call_target(Utf8Text(target));
  proto.set_custom_call_api_version(xla::API_VERSION_ORIGINAL);
  proto.set_feature_group_count(1);
  proto.set_batch_group_count(1);
  xla::PrecisionConfig& precisions = *proto.mutable_precision_config();
  for (size_t i = 0; i < operands; ++i)
    precisions.add_operand_precision(xla::PrecisionConfig::DEFAULT);
  return proto;
}

const Attribute* ConfigOf(const Step& step) {
  for (const char* name : {"mhlo.backend_config", "backend_config"}) {
    const Attribute* config = step.Find(name);
    if (config && config->kind == Attribute::Kind::kDictionary) return config;
  }
  return nullptr;
}

namespace convert {

void CustomCall(Step& step) {
  const std::string_view target = step.Text("call_target_name");
  if (ConvertStandIn(step, target)) return;
  Nodes operands = step.operands();
  std::vector<Shape> results;
  for (int32_t i = 0; i < step.op().result_count; ++i)
    results.push_back(step.result_shape(i)->shape);
  TakeResultSizes(step, operands, results);
  Proto proto = CallTo(target, operands.size());
  ApplyLayouts(step, operands, results, proto);
  FillSettings(step, proto);
  Positions callees;
  for (const Entry& callee : step.List("called_computations"))
    callees.push_back(step.converter().Function(callee.value->text).computation);
  const Shape shape = TupleUnlessOne(results);
  step.Finish({Op::kCustomCall, step.scope().Share(shape), operands, &proto, callees});
}

// The ops have other defaults than the custom calls of the same names, so those are spelled out.
void Check(Step& step) {
  constexpr double kUsualTolerance = 1e-4;
  std::string_view target = step.op().row->name;
  Nodes operands = step.operands();
  if (ConsumeSuffix(target, "_const"))
    operands.push_back(AddConstant(step.scope(), step.Get("value")));
  Proto proto = CallTo(target, operands.size());
  proto.set_custom_call_has_side_effect(true);
  if (target == "check.expect_almost_eq") {
    const double tolerance = step.Real("tolerance", kUsualTolerance);
    proto.set_backend_config(Cat("{tolerance = ", ShortestText(tolerance), "}"));
  } else if (target == "check.expect_close") {
    proto.set_backend_config(
        Cat("{max_ulp_difference = ", static_cast<uint64_t>(step.Integer("max_ulp_difference", 1)),
            ", min_ulp_difference = ", static_cast<uint64_t>(step.Integer("min_ulp_difference", 0)),
            "}"));
  }
  step.Finish({Op::kCustomCall, nullptr, operands, &proto});
}

}  // namespace convert
}  // namespace xlatool::stablehlo
