// Commands declare their parameters. Parsing, help, completions and the manual come from that.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/registry.h"
#include "core/status.h"
#include "report/report.h"

namespace xlatool {

struct Parameter {
  enum class Kind : uint8_t { kPositional, kOptionalPositional, kPositionals, kOption, kFlag };

  Kind kind;
  std::string name;
  std::string value_name;
  std::string help;
  char letter = 0;

  bool is_named() const { return kind >= Kind::kOption; }
};

Parameter Positional(std::string name, std::string help);
Parameter OptionalPositional(std::string name, std::string help);
// One or more.
Parameter Positionals(std::string name, std::string help);
// A `value_name` such as "a|b" lists the only values allowed.
Parameter Option(std::string name, std::string value_name, std::string help, char letter = 0);
Parameter Flag(std::string name, std::string help, char letter = 0);

// What the user gave for a command's parameters, by their names.
class Arguments {
 public:
  void Add(const std::string& name, std::string value) {
    values_[name].push_back(std::move(value));
  }

  bool Has(std::string_view name) const { return values_.contains(name); }
  bool IsOn(std::string_view flag) const { return Get(flag) == "true"; }
  // The last value, or "" if there is none.
  const std::string& Get(std::string_view name) const;
  const std::vector<std::string>& All(std::string_view name) const;
  absl::StatusOr<std::string> Required(std::string_view name) const;

  // Comma-separated, and required. An empty value is an empty list.
  absl::StatusOr<std::vector<int64_t>> Integers(std::string_view name) const;
  // These are not negative.
  absl::StatusOr<int64_t> Integer(std::string_view name, int64_t otherwise) const;
  absl::StatusOr<double> Real(std::string_view name, double otherwise) const;
  // In bytes, from a text such as "500M".
  absl::StatusOr<uint64_t> Size(std::string_view name) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
};

// What a user comes to a command with. The overview lists them in this order.
enum class Question : uint8_t {
  kContents,
  kNumbers,
  kMemory,
  kSpeed,
  kChanges,
  kReports,
  kFiles,
  kShapes,
  kTool,
};

// Extension point.
struct Command {
  std::string_view name;  // Its words, such as "shape index".
  Question question;
  std::string_view summary;
  std::vector<std::string_view> examples;
  std::vector<Parameter> parameters;
  bool reads_files = false;  // Whether it takes InputParameters too.
  std::string_view details = {};
  absl::Status (*run)(const Arguments& args, Report& report);
};

// The options that every command takes.
const std::vector<Parameter>& GlobalParameters();
// Those that say how to read a file.
const std::vector<Parameter>& InputParameters();
// A command's own parameters, then the shared ones that it takes.
std::vector<Parameter> AllParameters(const Command& command);

}  // namespace xlatool
