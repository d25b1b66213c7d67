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
  ThrowUnless(order.has_value(), "a layout is a list of dimensions");
  Shape& array = shape.type->category == Category::kBuffer ? shape.children[0] : shape;
  if (array.is_array()) array.layout = Layout{*order};
}

// With symbolic sizes, the last operands hold the results' sizes. Once the sizes are known, this
// applies them and drops those operands.
void TakeResultSizes(const OpContext& ctx, Nodes& operands, std::vector<Shape>& results) {
  const Index places = ctx.OptionalIntegers("indices_of_shape_operands");
  if (places.empty() || !ctx.converter().has_sizes) return;
  ThrowUnless(places.size() == results.size(), "it needs the sizes of each result");
  for (size_t i = 0; i < places.size(); ++i) {
    const Index* sizes = ctx.scope().ElementsOf(ctx.operand(places[i]));
    if (!sizes) Throw(Unsupported("the sizes of its results depend on values"));
    if (results[i].is_array()) results[i] = ArrayShape(*results[i].type, *sizes);
  }
  operands.resize(std::ranges::min(places));
}

void ApplyLayouts(const OpContext& ctx, const Nodes& operands, std::vector<Shape>& results,
                  Proto& proto) {
  const Entries &operand_layouts = ctx.List("operand_layouts"),
                &result_layouts = ctx.List("result_layouts");
  if (operand_layouts.empty() && result_layouts.empty()) return;
  const bool is_one_tuple = results.size() == 1 && results[0].is_tuple();
  std::vector<Shape>& arrays = is_one_tuple ? results[0].children : results;
  ThrowUnless(operand_layouts.size() >= operands.size() && result_layouts.size() == arrays.size(),
              "it needs a layout for each operand and result");
  for (size_t i = 0; i < arrays.size(); ++i) SetLayout(arrays[i], *result_layouts[i].value);
  proto.set_constrain_layout(true);
  for (size_t i = 0; i < operands.size(); ++i) {
    Shape shape = ctx.scope().shape(operands[i]);
    SetLayout(shape, *operand_layouts[i].value);
    ShapeToProto(ctx.scope().Share(shape)->shape, *proto.add_operand_shapes_with_layout());
  }
}

void FillSettings(const OpContext& ctx, Proto& proto) {
  proto.set_custom_call_has_side_effect(ctx.Flag("has_side_effect"));
  if (const Attribute* config = ConfigOf(ctx)) {
    proto.set_backend_config(AttributeText(*config));
    proto.set_custom_call_api_version(xla::API_VERSION_TYPED_FFI);
  } else {
    const int64_t version = ctx.Integer("api_version", xla::API_VERSION_ORIGINAL);
    if (version < 0 || version > xla::API_VERSION_TYPED_FFI)
      Throw(Unsupported("xlatool knows no api_version ", version));
    proto.set_backend_config(std::string(ctx.Text("backend_config", "")));
    proto.set_custom_call_api_version(static_cast<xla::CustomCallApiVersion>(version));
  }
  for (const Entry& listed : ctx.List("output_operand_aliases")) {
    const Fields fields = Fields::Of(listed.value);
    xla::OutputOperandAliasing& alias = *proto.add_output_operand_aliasing();
    Assign(alias.mutable_output_shape_index(), fields.OptionalIntegers("output_tuple_indices"));
    alias.set_operand_index(fields.Integer("operand_index", 0));
    Assign(alias.mutable_operand_shape_index(), fields.OptionalIntegers("operand_tuple_indices"));
  }
}

// Some targets stand for an op that StableHLO lacks, or lacked when the program was exported.
bool ConvertSpecialTarget(OpContext& ctx, std::string_view target) {
  if (target == "mhlo.erf" || target == "mhlo.tan" || target == "mhlo.topk") {
    ctx.ConvertAs(*FindOp(target), ctx.Find("mhlo.attributes"));
  } else if (target == "ApproxTopK" && !ctx.operand_shape(0).is_unbounded()) {
    convert::ApproximateTopK(ctx, Fields::Of(ConfigOf(ctx)).Integer("top_k"));
  } else if (target == "ragged_all_to_all") {
    convert::RaggedAllToAll(ctx, Fields::Of(ConfigOf(ctx)));
  } else {
    return convert::SymbolicCall(ctx, target);
  }
  return true;
}

}  // namespace

void ForeignOp(OpContext& ctx) {
  Proto proto = CallTo(ctx.op().name, ctx.op().operands.size());
  const Attribute settings{.kind = Attribute::Kind::kDictionary, .entries = ctx.op().attributes};
  if (!settings.entries.empty()) proto.set_backend_config(AttributeText(settings));
  proto.set_custom_call_has_side_effect(ctx.op().result_count == 0);
  ctx.Finish({Op::kCustomCall, nullptr, ctx.operands(), &proto});
}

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

const Attribute* ConfigOf(const OpContext& ctx) {
  for (const char* name : {"mhlo.backend_config", "backend_config"}) {
    const Attribute* config = ctx.Find(name);
    if (config && config->kind == Attribute::Kind::kDictionary) return config;
  }
  return nullptr;
}

namespace convert {

void CustomCall(OpContext& ctx) {
  const std::string_view target = ctx.Text("call_target_name");
  if (ConvertSpecialTarget(ctx, target)) return;
  Nodes operands = ctx.operands();
  std::vector<Shape> results;
  for (int32_t i = 0; i < ctx.op().result_count; ++i) results.push_back(ctx.result_shape(i)->shape);
  TakeResultSizes(ctx, operands, results);
  Proto proto = CallTo(target, operands.size());
  ApplyLayouts(ctx, operands, results, proto);
  FillSettings(ctx, proto);
  // The result of these calls aliases the operand. HLO must state that, but StableHLO need not.
  if ((target == "Pin" || target == "Unpin") && proto.output_operand_aliasing().empty())
    proto.add_output_operand_aliasing();
  Positions callees;
  for (const Entry& callee : ctx.List("called_computations"))
    callees.push_back(ctx.converter().Function(callee.value->text).computation);
  const Shape shape = TupleUnlessOne(results);
  ctx.Finish({Op::kCustomCall, ctx.scope().Share(shape), operands, &proto, callees});
}

// The ops have different defaults from the custom calls of the same names, so values are explicit.
void Check(OpContext& ctx) {
  constexpr double kDefaultTolerance = 1e-4;
  std::string_view target = ctx.op().row->name;
  Nodes operands = ctx.operands();
  if (ConsumeSuffix(target, "_const"))
    operands.push_back(AddConstant(ctx.scope(), ctx.Get("value")));
  Proto proto = CallTo(target, operands.size());
  proto.set_custom_call_has_side_effect(true);
  if (target == "check.expect_almost_eq") {
    const double tolerance = ctx.Real("tolerance", kDefaultTolerance);
    proto.set_backend_config(Cat("{tolerance = ", ShortestText(tolerance), "}"));
  } else if (target == "check.expect_close") {
    proto.set_backend_config(
        Cat("{max_ulp_difference = ", static_cast<uint64_t>(ctx.Integer("max_ulp_difference", 1)),
            ", min_ulp_difference = ", static_cast<uint64_t>(ctx.Integer("min_ulp_difference", 0)),
            "}"));
  }
  ctx.Finish({Op::kCustomCall, nullptr, operands, &proto});
}

}  // namespace convert
}  // namespace xlatool::stablehlo
