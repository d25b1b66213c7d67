#include "graph/config.h"

#include <array>

namespace xlatool {
namespace {

constexpr auto kSwitches = std::to_array<ConfigSwitch>({
    {"prune_unused_nodes", "tf-prune-unused-nodes", "Keep only the nodes that the outputs need",
     &GraphConfig::prune_unused_nodes},
    {"convert_legacy_fed_inputs", "tf-convert-legacy-fed-inputs",
     "Turn fed LegacyFedInput nodes into placeholders", &GraphConfig::convert_legacy_fed_inputs},
    {"graph_as_function", "tf-graph-as-function", "Take the signature from _Arg and _Retval nodes",
     &GraphConfig::graph_as_function},
    {"upgrade_legacy", "tf-upgrade-legacy", "Have the importer rewrite v1 control flow",
     &GraphConfig::upgrade_legacy},
    {"restrict_functionalization_to_compiled_nodes",
     "tf-restrict-functionalization-to-compiled-nodes",
     "Limit that rewrite to nodes marked for XLA",
     &GraphConfig::restrict_functionalization_to_compiled_nodes},
    {"enable_shape_inference", "tf-enable-shape-inference-on-import",
     "Have the importer infer shapes", &GraphConfig::enable_shape_inference},
    {"unconditionally_use_set_output_shapes",
     "tf-enable-unconditionally-use-set-output-shapes-on-import",
     "Have the importer trust _output_shapes", &GraphConfig::unconditionally_use_set_output_shapes},
    {"export_shapes", "tf-export-shapes", "Keep the nodes' shape attributes; on by default",
     &GraphConfig::export_shapes},
    {"export_library", "tf-export-library", "Keep the function library; on by default",
     &GraphConfig::export_library},
    {"export_debug_info", "tf-export-debug-info", "Keep the nodes' debug info; on by default",
     &GraphConfig::export_debug_info},
    {"export_entry_func_to_flib", "tf-export-entry-func-to-flib",
     "Have the exporter put the entry function in the library",
     &GraphConfig::export_entry_func_to_flib},
});

// Matches TensorFlow's DataTypeString.
std::string ShortTypeName(int dtype) {
  const std::string full_name = DataTypeName(dtype);
  std::string_view name = full_name;
  ConsumePrefix(name, "DT_");  // A number without a name has no prefix.
  return dtype == 0 ? "INVALID" : Lower(name);
}

std::string ShapeProtoText(const PartialDims& shape) {
  if (!shape) return "unknown_rank: true\n";
  return Join(*shape, "", [](int64_t size) {
    return size == 0 ? "dim {\n}\n" : Cat("dim {\n  size: ", size, "\n}\n");
  });
}

Json& AddTypedShape(Json& object, const TypedShape& typed) {
  return object.Add("dtype", DataTypeName(typed.dtype)).Add("shape", typed.shape);
}

}  // namespace

std::span<const ConfigSwitch> ConfigSwitches() { return kSwitches; }

std::string ConfigText(const GraphConfig& config) {
  const auto spaced = [](const std::string& name) { return " " + Printable(name); };
  std::string text = Cat("graph_func_name: ", Printable(config.graph_func_name), "\ninputs: ");
  for (const InputArray& input : config.inputs) {
    Append(text, "\n\t", Printable(input.name), " -> ", ShortTypeName(input.dtype), " ",
           ShapeProtoText(input.shape));
  }
  Append(text, "\noutputs:", Join(config.outputs, "", spaced),
         "\ncontrol_outputs:", Join(config.control_outputs, "", spaced));
  for (const ConfigSwitch& option : kSwitches) {
    if (!option.is_export())
      Append(text, "\n", option.field, config.*option.member ? ": 1" : ": 0");
  }
  return text;
}

Json ConfigJson(const GraphConfig& config) {
  Json::Array inputs;
  for (const InputArray& input : config.inputs) {
    Json::Array subtypes;
    for (const TypedShape& subtype : input.subtypes)
      AddTypedShape(subtypes.emplace_back(), subtype);
    AddTypedShape(inputs.emplace_back().Add("name", input.name), input)
        .Add("subtypes", std::move(subtypes));
  }
  Json json;
  json.Add("graph_func_name", config.graph_func_name).Add("inputs", std::move(inputs));
  json.Add("outputs", config.outputs).Add("control_outputs", config.control_outputs);
  for (const ConfigSwitch& option : kSwitches) json.Add(option.field, config.*option.member);
  if (!config.saved_model_tags.empty()) json.Add("saved_model_tags", config.saved_model_tags);
  return json;
}

}  // namespace xlatool
