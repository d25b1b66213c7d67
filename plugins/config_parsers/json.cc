// The configuration as `import-config --json` prints it.
#include "core/registry.h"
#include "graph/config_parser.h"

namespace xlatool {
namespace {

absl::StatusOr<TypedShape> ReadTypedShape(const Json& json) {
  TypedShape typed{0, json["shape"].Integers()};
  const bool negative = typed.shape && std::any_of(typed.shape->begin(), typed.shape->end(),
                                                   [](int64_t size) { return size < -1; });
  if (negative || (!typed.shape && !json["shape"].is_null()))
    return Error("a shape is null, or a list of sizes with -1 for an unknown one");
  if (json["dtype"].is_null()) return typed;
  ASSIGN_OR_RETURN(typed.dtype,
                   ParseDataType(json["dtype"].As<std::string>() ? *json["dtype"].As<std::string>()
                                                                 : json["dtype"].ToString()));
  return typed;
}

absl::Status ReadInputs(const Json& list, GraphConfig& config) {
  if (!list.As<Json::Array>()) return Error("expected a list");
  for (const Json& entry : list.items()) {
    const std::string* name = entry["name"].As<std::string>();
    if (!name || name->empty()) return Error("each input needs a name");
    ASSIGN_OR_RETURN(const TypedShape typed, In(Quote(*name), ReadTypedShape(entry)));
    const std::vector<std::string> keys = {"name", "dtype", "shape", "subtypes"};
    for (const auto& [key, value] : *entry.As<Json::Object>()) {
      if (std::ranges::count(keys, key) == 0)
        config.warnings.push_back(Cat("the input ", Quote(*name), " has the unknown key ",
                                      Quote(key), DidYouMean(key, keys)));
    }
    InputArray& input = config.inputs.emplace_back(InputArray{typed, *name});
    for (const Json& subtype : entry["subtypes"].items()) {
      ASSIGN_OR_RETURN(input.subtypes.emplace_back(), In(Quote(*name), ReadTypedShape(subtype)));
    }
  }
  config.shapes_given = !config.inputs.empty();
  return absl::OkStatus();
}

// Returns null unless the key has a list of names.
std::vector<std::string>* NamesUnder(std::string_view key, GraphConfig& config) {
  if (key == "outputs") return &config.outputs;
  if (key == "control_outputs") return &config.control_outputs;
  return key == "saved_model_tags" ? &config.saved_model_tags : nullptr;
}

absl::Status ReadMember(const std::string& key, const Json& value, GraphConfig& config) {
  // The last three are results that the command prints beside the configuration.
  std::vector<std::string> keys = {"graph_func_name",  "inputs", "outputs",      "control_outputs",
                                   "saved_model_tags", "kept",   "placeholders", "warnings"};
  if (key == "inputs") return ReadInputs(value, config);
  if (key == "graph_func_name") {
    if (!value.As<std::string>()) return Error("expected a string");
    config.graph_func_name = *value.As<std::string>();
  } else if (std::vector<std::string>* const names = NamesUnder(key, config)) {
    if (!value.As<Json::Array>()) return Error("expected a list of names");
    for (const Json& name : value.items()) {
      if (!name.As<std::string>()) return Error("expected a list of names");
      names->push_back(*name.As<std::string>());
    }
  }
  for (const ConfigSwitch& option : ConfigSwitches()) {
    keys.emplace_back(option.field);
    if (key != option.field) continue;
    if (!value.As<bool>()) return Error("expected true or false");
    config.*option.member = *value.As<bool>();
  }
  return std::count(keys.begin(), keys.end(), key) > 0
             ? absl::OkStatus()
             : Error("unknown key", DidYouMean(key, keys));
}

absl::StatusOr<GraphConfig> Parse(const Bytes& text) {
  ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  if (!json.As<Json::Object>()) return text.ErrorAtText(0, "expected a JSON object");
  GraphConfig config;
  for (const auto& [key, value] : *json.As<Json::Object>())
    RETURN_IF_ERROR(In(Cat(text.name(), ": ", Quote(key)), ReadMember(key, value, config)));
  return config;
}

const Registration<ConfigParser> kJson({
    .name = "json",
    .summary = "What import-config --json prints",
    .score = [](std::string_view text) { return Trim(text).starts_with('{') ? 3 : 0; },
    .parse = Parse,
    .emit = [](const GraphConfig& config) -> absl::StatusOr<std::string> {
      return ConfigJson(config).ToIndentedString(2) + "\n";
    },
});

}  // namespace
}  // namespace xlatool
