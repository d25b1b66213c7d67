// The only file that includes cxxopts, which is slow to compile.
#include "cli/parse.h"

#define CXXOPTS_NO_REGEX
#include <cxxopts.hpp>

#include <algorithm>

namespace xlatool {
namespace {

bool IsOption(std::string_view word) {
  return word.size() > 1 && word[0] == '-' && !IsDigit(word[1]) && word[1] != ':';
}

bool IsChoice(const Parameter& parameter, std::string_view value) {
  const std::vector<std::string_view> choices = Split(parameter.value_name, '|');
  return std::find(choices.begin(), choices.end(), value) != choices.end();
}

// Respells the option at words[i] as `--name=value`, and moves `i` past a separate value.
absl::StatusOr<std::string> Respell(const std::vector<Parameter>& parameters,
                                    const std::vector<std::string>& words, size_t& i) {
  const std::string_view word = words[i], body = word.substr(word.starts_with("--") ? 2 : 1);
  const std::string_view name = body.substr(0, body.find('='));
  std::optional<std::string> value;
  if (name.size() < body.size()) value = body.substr(name.size() + 1);
  auto found = std::find_if(parameters.begin(), parameters.end(), [&](const Parameter& p) {
    return p.is_named() && (p.name == name || (name.size() == 1 && p.letter == name[0]));
  });
  if (found == parameters.end() && word.size() > 2 && word[1] == 'j' && IsDigit(word[2]))
    return Cat("--jobs=", word.substr(2));
  if (found == parameters.end()) {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) {
      if (parameter.is_named()) names.push_back("--" + parameter.name);
    }
    return Error("unknown option ", Quote(word.substr(0, word.find('='))),
                 DidYouMean(Cat("--", name), names));
  }
  const bool has_next = i + 1 < words.size();
  if (found->kind == Parameter::Kind::kFlag) {
    const std::string truth = Lower(value.value_or("true"));
    if (truth != "true" && truth != "false" && truth != "1" && truth != "0")
      return Error("--", found->name, " takes true or false, not ", Quote(truth));
    return Cat("--", found->name, truth == "true" || truth == "1" ? "=true" : "=false");
  }
  if (!value && found->name == "color" && !(has_next && IsChoice(*found, words[i + 1])))
    value = "always";
  if (!value && !has_next) return Error("--", found->name, " needs a value: ", found->value_name);
  if (!value) value = words[++i];
  if (Contains(found->value_name, "|") && !IsChoice(*found, *value)) {
    const std::vector<std::string_view> choices = Split(found->value_name, '|');
    return Error("--", found->name, " takes ", Join(choices, ", "), ", not ", Quote(*value),
                 DidYouMean(*value, std::vector<std::string>(choices.begin(), choices.end())));
  }
  return Cat("--", found->name, "=", *value);
}

absl::Status AssignPositionals(const Command& command, const std::vector<std::string>& words,
                               Arguments& args) {
  size_t next = 0;
  for (const Parameter& parameter : command.parameters) {
    if (parameter.is_named()) continue;
    if (next == words.size() && parameter.kind != Parameter::Kind::kOptionalPositional) {
      return Error(command.name, ": ", parameter.name, " is missing\nsee `xlatool help ",
                   command.name, "`");
    }
    const size_t end = parameter.kind == Parameter::Kind::kPositionals
                           ? words.size()
                           : std::min(next + 1, words.size());
    while (next < end) args.Add(parameter.name, words[next++]);
  }
  if (next == words.size()) return absl::OkStatus();
  return Error(command.name, ": unexpected argument ", Quote(words[next]),
               DidYouMean(Cat(command.name, " ", words[0]), CommandsUnder(command.name)));
}

}  // namespace

std::vector<std::string> CommandsUnder(std::string_view family) {
  std::vector<std::string> names = Registry<Command>::Names();
  std::erase_if(names,
                [&](const std::string& name) { return !name.starts_with(Cat(family, " ")); });
  return names;
}

absl::StatusOr<const Command*> TakeCommand(std::vector<std::string>& words) {
  size_t first = 0;
  for (; first < words.size() && IsOption(words[first]); ++first)
    RETURN_IF_ERROR(Respell(GlobalParameters(), words, first).status());
  if (first == words.size()) return nullptr;
  const auto start = words.begin() + static_cast<ptrdiff_t>(first);
  const std::string pair = start + 1 == words.end() ? "" : Cat(start[0], " ", start[1]);
  for (const int length : {2, 1}) {
    if (const Command* command = Registry<Command>::Find(length == 2 ? pair : *start)) {
      words.erase(start, start + length);
      return command;
    }
  }
  const std::vector<std::string> family = CommandsUnder(*start);
  if (family.empty()) {
    std::vector<std::string> names = Registry<Command>::Names();
    for (const Command& command : Registry<Command>::All())
      names.emplace(names.begin(), Split(command.name, ' ')[0]);
    return Error("unknown command ", Quote(*start), DidYouMean(*start, names),
                 "\n`xlatool help` lists the commands");
  }
  if (pair.ends_with(" --help") || pair.ends_with(" -h")) {
    words = {*start};
    return Registry<Command>::Find("help");
  }
  return Error(pair.empty() ? Cat(Quote(*start), " needs a subcommand")
                            : Cat("unknown command ", Quote(pair), DidYouMean(pair, family)),
               "\nthere are: ", Join(family, ", "));
}

absl::StatusOr<Arguments> ParseArguments(const Command& command,
                                         const std::vector<std::string>& words) {
  const std::vector<Parameter> parameters = AllParameters(command);
  std::vector<std::string> options = {"xlatool"}, positionals;
  bool options_ended = false;
  for (size_t i = 0; i < words.size(); ++i) {
    if (options_ended || !IsOption(words[i])) {
      positionals.push_back(words[i]);
    } else if (words[i] == "--") {
      options_ended = true;
    } else {
      ASSIGN_OR_RETURN(options.emplace_back(), In(command.name, Respell(parameters, words, i)));
    }
  }
  Arguments args;
  try {
    cxxopts::Options parser("xlatool");
    for (const Parameter& parameter : parameters) {
      if (parameter.is_named())
        parser.add_options()(parameter.name, parameter.help, cxxopts::value<std::string>());
    }
    std::vector<const char*> argv;
    argv.reserve(options.size());
    for (const std::string& option : options) argv.push_back(option.c_str());
    const cxxopts::ParseResult result = parser.parse(static_cast<int>(argv.size()), argv.data());
    for (const cxxopts::KeyValue& given : result.arguments()) args.Add(given.key(), given.value());
  } catch (const cxxopts::exceptions::exception& error) {
    return Error(command.name, ": ", error.what());
  }
  if (!args.IsOn("help")) RETURN_IF_ERROR(AssignPositionals(command, positionals, args));
  return args;
}

}  // namespace xlatool
