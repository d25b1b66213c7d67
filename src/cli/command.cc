#include "cli/command.h"

#include <cmath>

#include "core/number_text.h"
#include "report/units.h"

namespace xlatool {

Parameter Positional(std::string name, std::string help) {
  return {Parameter::Kind::kPositional, std::move(name), "", std::move(help)};
}

Parameter OptionalPositional(std::string name, std::string help) {
  return {Parameter::Kind::kOptionalPositional, std::move(name), "", std::move(help)};
}

Parameter Positionals(std::string name, std::string help) {
  return {Parameter::Kind::kPositionals, std::move(name), "", std::move(help)};
}

Parameter Option(std::string name, std::string value_name, std::string help, char letter) {
  return {Parameter::Kind::kOption, std::move(name), std::move(value_name), std::move(help),
          letter};
}

Parameter Flag(std::string name, std::string help, char letter) {
  return {Parameter::Kind::kFlag, std::move(name), "", std::move(help), letter};
}

const std::string& Arguments::Get(std::string_view name) const {
  static const std::string kNone;
  return Has(name) ? All(name).back() : kNone;
}

const std::vector<std::string>& Arguments::All(std::string_view name) const {
  static const std::vector<std::string> kNone;
  const auto found = values_.find(name);
  return found == values_.end() ? kNone : found->second;
}

absl::StatusOr<std::string> Arguments::Required(std::string_view name) const {
  if (!Has(name)) return Error("--", name, " is required");
  return Get(name);
}

absl::StatusOr<std::vector<int64_t>> Arguments::Integers(std::string_view name) const {
  ASSIGN_OR_RETURN(const std::string text, Required(name));
  std::vector<int64_t> numbers;
  if (Trim(text).empty()) return numbers;
  for (const std::string_view entry : Split(text, ',')) {
    const std::optional<int64_t> number = ParseInteger(Trim(entry));
    if (!number) return Error("--", name, ": ", Quote(entry), " is not an integer");
    numbers.push_back(*number);
  }
  return numbers;
}

absl::StatusOr<int64_t> Arguments::Integer(std::string_view name, int64_t otherwise) const {
  if (!Has(name)) return otherwise;
  const int64_t number = ParseInteger(Get(name)).value_or(-1);
  if (number < 0)
    return Error("--", name, ": ", Quote(Get(name)), " is not an integer of 0 or more");
  return number;
}

absl::StatusOr<double> Arguments::Real(std::string_view name, double otherwise) const {
  if (!Has(name)) return otherwise;
  const double number = ParseDouble(Get(name)).value_or(-1);
  if (!std::isfinite(number) || number < 0)
    return Error("--", name, ": ", Quote(Get(name)), " is not a number of 0 or more");
  return number;
}

absl::StatusOr<uint64_t> Arguments::Size(std::string_view name) const {
  const double bytes = ParseByteCount(Get(name)).value_or(-1);
  if (bytes < 0 || bytes >= static_cast<double>(INT64_MAX))
    return Error("--", name, ": ", Quote(Get(name)), " is not a size such as 500M or 200G");
  return static_cast<uint64_t>(bytes);
}

const std::vector<Parameter>& GlobalParameters() {
  static const std::vector<Parameter> kParameters = {
      Flag("json", "Print one JSON object per result"),
      Flag("full", "Show everything, and do not shorten long lists"),
      Option("color", "auto|always|never", "When to use colour; auto honours NO_COLOR"),
      Option("jobs", "N", "How many threads to use; by default one per core, up to 8", 'j'),
      Option("max-temp", "SIZE",
             "The most temporary disk space for one input, such as 200G; by default 64G"),
      Flag("quiet", "Print errors only", 'q'),
      Flag("verbose", "Print more detail", 'v'),
      Flag("help", "Print help", 'h'),
  };
  return kParameters;
}

const std::vector<Parameter>& InputParameters() {
  static const std::vector<Parameter> kParameters = {
      Option("from", "FORMAT", "The input's format, instead of finding it from the content"),
      Option("type", "MESSAGE", "The input's message type, such as HloProto"),
      Option("schema", "FILE.desc",
             "A descriptor set that names the fields of another XLA release"),
      Option("dtype", "TYPE", "The element type of input that does not state it"),
      Option("shape", "SHAPE", "The shape of raw bytes or lines of floats"),
      Flag("allow-loss", "Continue even if fields must be dropped or values made up"),
  };
  return kParameters;
}

const std::vector<Parameter>& QuestionParameters() {
  static const std::vector<Parameter> kParameters = {
      Option("json-to", "FILE", "Beside the text, write what --json prints to this file"),
      Option("html-to", "FILE",
             "Beside the text, write its tables and charts as HTML to this file"),
      Option("source-name", "FILE=NAME",
             "Call a source file, such as a notebook's cell, by this name; can be repeated"),
  };
  return kParameters;
}

std::vector<Parameter> AllParameters(const Command& command) {
  std::vector<Parameter> all = command.parameters;
  if (command.reads_files)
    all.insert(all.end(), InputParameters().begin(), InputParameters().end());
  if (command.is_question)
    all.insert(all.end(), QuestionParameters().begin(), QuestionParameters().end());
  all.insert(all.end(), GlobalParameters().begin(), GlobalParameters().end());
  return all;
}

}  // namespace xlatool
