// `xlatool import-config`.
#include "cli/command.h"
#include "graph/config_parser.h"
#include "graph/flags.h"

namespace xlatool {
namespace {

std::vector<Parameter> Parameters() {
  std::vector<Parameter> parameters = {
      Option("emit", "FORM", "text, flags, json or tf2xla; by default text")};
  for (const ValueFlag& flag : ValueFlags()) {
    parameters.push_back(
        Option(std::string(flag.name), std::string(flag.value_name), std::string(flag.help)));
  }
  for (const ConfigSwitch& option : ConfigSwitches())
    parameters.push_back(Flag(std::string(option.flag), std::string(option.help)));
  return parameters;
}

absl::Status RunImportConfig(const Arguments& args, Report& report) {
  GraphConfig config;
  FlagValues flags;
  for (const Parameter& parameter : Parameters()) {
    if (args.Has(parameter.name)) flags[parameter.name] = args.Get(parameter.name);
  }
  RETURN_IF_ERROR(ApplyFlags(flags, config));
  report.Row(ConfigJson(config));
  if (report.json()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      const ConfigParser* form,
      Registry<ConfigParser>::Get(args.Has("emit") ? args.Get("emit") : "text", "form"));
  ASSIGN_OR_RETURN(const std::string text, form->emit(config));
  report.out().Write(text);
  return absl::OkStatus();
}

const Registration<Command> kImportConfig({
    .name = "import-config",
    .summary = "Parse the import flags of tf-mlir-translate",
    .examples =
        {"xlatool import-config --tf-input-arrays=x --tf-input-shapes=?,4 --tf-output-arrays=y"},
    .parameters = Parameters(),
    .run = RunImportConfig,
});

}  // namespace
}  // namespace xlatool
