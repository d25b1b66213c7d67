// The configuration as flags for a shell, alone or within a pasted command.
#include "graph/flags.h"

#include <algorithm>

#include "core/log.h"
#include "core/registry.h"
#include "graph/config_parser.h"

namespace xlatool {
namespace {

struct Word {
  std::string text;
  size_t offset;
};

// Reads the quoted part that starts at text[i] into `word`, and returns the offset after it.
std::optional<size_t> ReadQuoted(std::string_view text, size_t i, std::string& word) {
  const bool c_escapes = text[i] == '$';
  const char quote = text[i += c_escapes];
  for (++i; i < text.size() && text[i] != quote;) {
    if (text[i] == '\\' && c_escapes) {
      i += std::max<size_t>(DecodeCEscape(text.substr(i), word), 1);
    } else if (text[i] == '\\' && quote == '"' && i + 1 < text.size() &&
               Contains("\"\\$`\n", text.substr(i + 1, 1))) {
      if (text[i + 1] != '\n') word += text[i + 1];
      i += 2;
    } else {
      word += text[i++];
    }
  }
  return i < text.size() ? std::optional(i + 1) : std::nullopt;
}

// Splits as a shell would, but expands nothing. Lines before the first flag are only a title or
// the start of a command, and may hold a lone quote.
absl::StatusOr<std::vector<Word>> SplitWords(const Bytes& file, std::string_view text) {
  std::vector<Word> words;
  bool in_word = false;
  const size_t first_flag = text.find("-tf-");
  for (size_t i = first_flag == std::string_view::npos ? 0 : LineStart(text, first_flag);
       i < text.size();) {
    const char c = text[i];
    const size_t line_end = LineEnd(text, i);
    if (c == '\\' && Trim(text.substr(i + 1, line_end - i - 1)).empty()) {
      i = line_end + 1;
    } else if (c == '|' || c == ';') {
      words.push_back({std::string(1, c), i++});
      in_word = false;
    } else if (IsSpace(c) || (c == '#' && !in_word)) {
      i = c == '#' ? line_end : i + 1;
      in_word = false;
    } else {
      if (!std::exchange(in_word, true)) words.push_back({"", i});
      if (c == '\'' || c == '"' || text.substr(i, 2) == "$'") {
        const std::optional<size_t> end = ReadQuoted(text, i, words.back().text);
        if (!end) return file.ErrorAtText(i, "this quote is never closed");
        i = *end;
      } else {
        i += c == '\\';
        words.back().text += text[i++];
      }
    }
  }
  return words;
}

// In an LLVM lit test, the commands are comments that start with RUN:. This blanks everything but
// the first such command that has a flag, so that offsets do not change.
void KeepRunCommand(const std::string& file, std::string& text) {
  constexpr std::string_view kMark = "RUN:";
  std::vector<std::vector<std::string_view>> commands;
  bool continues = false;
  for (const std::string_view line : Split(text, '\n')) {
    const size_t mark = line.find(kMark);
    if (mark == std::string_view::npos || line.find_first_not_of("#/; \t") != mark) continue;
    if (!continues) commands.emplace_back();
    commands.back().push_back(line.substr(mark + kMark.size()));
    continues = Trim(line).ends_with('\\');
  }
  const auto has_flag = [](std::string_view line) {
    return Contains(line, " -tf-") || Contains(line, " --tf-");
  };
  std::erase_if(commands, [&](const auto& lines) { return std::ranges::none_of(lines, has_flag); });
  if (commands.empty()) return;
  if (commands.size() > 1)
    Note(file, ": took the first of ", commands.size(), " RUN lines with flags");
  std::string kept = text;
  std::ranges::replace_if(kept, [](char c) { return c != '\n'; }, ' ');
  for (const std::string_view line : commands[0])
    kept.replace(line.data() - text.data(), line.size(), line);
  text = std::move(kept);
}

absl::StatusOr<GraphConfig> ParseFlags(const Bytes& file) {
  ASSIGN_OR_RETURN(std::string text, file.ReadAll());
  KeepRunCommand(file.name(), text);
  ASSIGN_OR_RETURN(const std::vector<Word> words, SplitWords(file, text));
  std::vector<std::string> names;
  for (const ValueFlag& flag : ValueFlags()) names.emplace_back(flag.name);
  for (const ConfigSwitch& option : ConfigSwitches()) names.emplace_back(option.flag);
  names.insert(names.end(), UnusedSwitches().begin(), UnusedSwitches().end());
  FlagValues flags;
  GraphConfig config;
  // Stop at a pipe, since the next command, such as tf-opt, has flags of its own.
  for (size_t i = 0; i < words.size() && (flags.empty() || words[i].text != "|"); ++i) {
    std::string_view word = words[i].text;
    // The program's name, its files and its other flags are not configuration.
    if (!(ConsumePrefix(word, "--") || ConsumePrefix(word, "-")) || !word.starts_with("tf-"))
      continue;
    const std::string name(word.substr(0, word.find('=')));
    const size_t known = std::find(names.begin(), names.end(), name) - names.begin();
    const uint64_t offset = words[i].offset;
    if (known == names.size())
      return file.ErrorAtText(offset, Cat("unknown flag ", Quote(name), DidYouMean(name, names)));
    const bool is_switch = known >= ValueFlags().size(), has_value = name.size() < word.size();
    if (!is_switch && !has_value && i + 1 == words.size())
      return file.ErrorAtText(offset, Cat("--", name, " needs a value"));
    std::string value = "true";
    if (has_value) value = word.substr(name.size() + 1);
    if (!has_value && !is_switch) value = words[++i].text;
    if (is_switch) {
      const std::optional<bool> truth = ParseFlagValue(value);
      if (!truth) return file.ErrorAtText(offset, Cat("--", name, " takes true or false"));
      value = *truth ? "true" : "false";
    }
    if (const auto earlier = flags.find(name); earlier != flags.end() && earlier->second != value)
      config.warnings.push_back(
          Cat(file.name(), ": --", name, " is given twice, and the last counts"));
    flags[name] = std::move(value);
  }
  if (flags.empty())
    return file.ErrorAtText(std::min(text.find("-tf-"), text.size()),
                            "found no flag such as --tf-input-arrays outside comments\nin a "
                            "comment, flags count only after RUN:");
  RETURN_IF_ERROR(In(file.name(), ApplyFlags(flags, config)));
  return config;
}

const Registration<ConfigParser> kFlags({
    .name = "flags",
    .summary = "Flags quoted for a shell, or a whole pasted command",
    .score = [](std::string_view text) { return Contains(text, "-tf-") ? 1 : 0; },
    .parse = ParseFlags,
    .emit = [](const GraphConfig& config) -> absl::StatusOr<std::string> {
      if (const std::vector<std::string> own = FlagsThatUpstreamLacks(config); !own.empty())
        Warn("xlatool takes these, but tf-mlir-translate does not: ", Join(own, ", "));
      return Join(ToFlags(config), " ", ShellQuote) + "\n";
    },
});

}  // namespace
}  // namespace xlatool
