#include "pasted.h"

#include <algorithm>

#include "core/scanner.h"
#include "io/pasted.h"
#include "stablehlo/convert/convert.h"
#include "stablehlo/text/op_parser.h"
#include "stablehlo/text/parser.h"

namespace xlatool {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool MayBeMlir(std::string_view line) { return line.find_first_of("%{}#") != kNowhere; }

// Returns whether the program at `start` is inside a string whose line ends are written `\n`.
bool IsInString(std::string_view text, size_t start) {
  const std::string_view line = LineFrom(text, start);
  return start > 0 && Contains("'\"", text.substr(start - 1, 1)) && Contains(line, "\\n");
}

// If the program at `start` is in vhlo, returns the end of its last line, and else npos.
size_t EndOfVhlo(std::string_view text, size_t start) {
  std::set<std::string_view> aliases;
  bool is_vhlo = false;
  int64_t depth = 0;
  for (size_t at = start; at < text.size(); at = LineEnd(text, at) + 1) {
    const std::string_view line = Trim(LineFrom(text, at));
    const bool is_alias = depth == 0 && line.starts_with('#');
    // A second definition of an alias belongs to the next program.
    const bool is_new = is_alias && aliases.insert(line.substr(0, line.find(' '))).second;
    if (is_vhlo && depth == 0 && !is_new) return at;
    if (!is_vhlo && Contains(line, "func.func")) return kNowhere;
    is_vhlo |= Contains(line, "vhlo.func");
    if (!is_alias) depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
  }
  return is_vhlo ? text.size() : kNowhere;
}

class ProgramFinder {
 public:
  ProgramFinder(const Bytes& file, std::string text, std::set<std::string>& notes)
      : file_(file), content_(MemoryBytes(std::move(text))), notes_(notes) {}

  absl::StatusOr<std::vector<Module>> Run() {
    for (size_t start; (start = FindProgram(text(), consumed_)) != kNowhere;) {
      RETURN_IF_ERROR(SkipTo(start));
      RETURN_IF_ERROR(IsInString(text(), start) ? ReadString(start) : ReadPlain(start));
    }
    if (consumed_ == 0) return ReadLooseOps();
    if (modules_.empty()) return first_error_;
    RETURN_IF_ERROR(SkipTo(text().size()));
    return std::move(modules_);
  }

 private:
  std::string_view text() const { return {content_.data(), content_.size()}; }

  // An op or a brace right after a program is a part of it that could not be read.
  absl::Status SkipTo(size_t end) {
    Scanner in(text().substr(0, end), consumed_);
    if (!modules_.empty() && (in.Peek() == '%' || in.Peek() == '}'))
      return file_.ErrorAtText(in.Offset(), "this is outside any function");
    if (!in.AtEnd()) notes_.insert("skipped other text around the module");
    return absl::OkStatus();
  }

  absl::StatusOr<size_t> Read(const Bytes& content, const Bytes& source, size_t start) {
    const auto tree = std::make_shared<stablehlo::Tree>();
    tree->content = content;
    tree->source = source;
    ASSIGN_OR_RETURN(const size_t end, stablehlo::ReadText(*tree, start));
    for (const std::string_view entry : stablehlo::EntriesOf(*tree)) {
      ASSIGN_OR_RETURN(Module module, stablehlo::Convert(tree, entry));
      modules_.push_back(std::move(module));
    }
    notes_.insert(tree->notes.begin(), tree->notes.end());
    return end;
  }

  absl::Status ReadPlain(size_t start) {
    if (!Trim(text().substr(0, start).substr(LineStart(text(), start))).empty())
      BlankPrefixes(start);
    const absl::StatusOr<size_t> end = Read(content_, file_, start);
    consumed_ = end.ok() ? *end : EndOfVhlo(text(), start);
    if (end.ok() || consumed_ == kNowhere) return end.status();
    first_error_.Update(end.status());
    notes_.insert("skipped a module in vhlo, which is read only as bytecode");
    return absl::OkStatus();
  }

  // Reads each run of ops as a program. A diagnostic also quotes lines that are not whole.
  absl::StatusOr<std::vector<Module>> ReadLooseOps() {
    for (size_t start; (start = FindLooseOp(text(), consumed_)) != kNowhere;) {
      const absl::StatusOr<size_t> end = Read(content_, file_, start);
      first_error_.Update(end.status());
      consumed_ = end.value_or(LineEnd(text(), start));
    }
    if (modules_.empty() && first_error_.ok())
      return file_.ErrorAtText(Scanner(text()).Offset(), "expected a module or a function");
    if (modules_.empty()) return first_error_;
    notes_.insert("these ops have no function around them, so what they lack became arguments");
    if (!first_error_.ok()) notes_.insert("skipped ops that cannot be read");
    return std::move(modules_);
  }

  // Blanks log prefixes up to the end of the text, since only parsing tells where a program ends.
  void BlankPrefixes(size_t start) {
    const std::string_view first = text().substr(0, start).substr(LineStart(text(), start));
    const std::string_view second =
        LineFrom(text(), std::min(LineEnd(text(), start) + 1, text().size()));
    // A logger that marks only the first line of a message leaves the others as they are.
    if (Trim(second).substr(0, 1) != Trim(first).substr(0, 1)) return;
    std::string blanked(text());
    if (!BlankLogPrefixes(blanked, start, blanked.size(), MayBeMlir)) return;
    content_ = MemoryBytes(std::move(blanked));
    notes_.insert("removed a prefix from each line");
  }

  absl::Status ReadString(size_t start) {
    UnescapedString string = UnescapeString(text(), start, text()[start - 1]);
    const Bytes plain = MemoryBytes(std::move(string.text), Cat(file_.name(), " (unescaped)"));
    notes_.insert("undid the escapes of a quoted string");
    consumed_ = std::min(string.origins.back() + 1, text().size());
    return Read(plain, plain, 0).status();
  }

  const Bytes& file_;
  Bytes content_;
  std::set<std::string>& notes_;
  std::vector<Module> modules_;
  size_t consumed_ = 0;
  absl::Status first_error_;  // Of a part that was skipped.
};

}  // namespace

size_t FindProgram(std::string_view text, size_t from) {
  // A log prefix is short, and a few words are enough to recognise the start of a program.
  constexpr size_t kLongestPrefix = 300, kLookahead = 4 * kKiB;
  for (size_t line = from; line < text.size(); line = LineEnd(text, line) + 1) {
    const std::string_view words = LineFrom(text, line).substr(0, kLongestPrefix);
    if (Trim(words).starts_with("//")) continue;
    for (size_t i = 0; i < words.size(); ++i) {
      const bool starts_word = i == 0 || Contains(" \t'\"]:", words.substr(i - 1, 1));
      if (starts_word && Contains("bfmsv#!\"", words.substr(i, 1)) &&
          stablehlo::StartsTopLevel(text.substr(line + i, kLookahead)))
        return line + i;
    }
  }
  return kNowhere;
}

size_t FindLooseOp(std::string_view text, size_t from) {
  constexpr size_t kLookahead = 300;
  for (size_t at = from; (at = text.find('%', at)) != kNowhere; ++at) {
    const std::string_view rest = LineFrom(text.substr(at, kLookahead), 0);
    if (Contains(rest, "hlo.") && stablehlo::StartsLooseOp(rest)) return at;
  }
  return kNowhere;
}

absl::StatusOr<std::vector<Module>> ReadPrograms(const Bytes& text, std::set<std::string>& notes) {
  ASSIGN_OR_RETURN(std::string all, text.ReadAll(kMaxHloTextBytes));
  return ProgramFinder(text, std::move(all), notes).Run();
}

}  // namespace xlatool
