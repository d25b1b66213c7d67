#include "scrape.h"

#include <algorithm>

namespace xlatool {
namespace {

constexpr size_t kNone = std::string_view::npos;

size_t LineStart(std::string_view text, size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

// How much of a known prefix and of a line are alike. Words with digits stand for each other,
// since times, ids and line numbers vary, and so does the space that pads them.
struct Match {
  size_t in_prefix = 0, in_line = 0;
};

Match MatchPrefix(std::string_view prefix, std::string_view line) {
  const auto run = [](std::string_view text, size_t at, bool (*belongs)(char)) {
    return text.substr(
        at, std::find_if_not(text.begin() + at, text.end(), belongs) - text.begin() - at);
  };
  const auto has_digit = [](std::string_view word) {
    return std::any_of(word.begin(), word.end(), IsDigit);
  };
  Match match;
  while (true) {
    const size_t i = match.in_prefix + run(prefix, match.in_prefix, IsSpace).size(),
                 j = match.in_line + run(line, match.in_line, IsSpace).size();
    if (i == prefix.size() || j == line.size()) return match;
    const std::string_view a = run(prefix, i, IsWordChar), b = run(line, j, IsWordChar);
    if (a.empty() || b.empty()
            ? prefix[i] != line[j]
            : a != b && !(has_digit(a) && has_digit(b)) && a.size() + b.size() > 2)
      return match;
    match = {i + std::max<size_t>(a.size(), 1), j + std::max<size_t>(b.size(), 1)};
  }
}

// Overwrites with spaces what a logger put before each line of the module at `start`, which keeps
// all offsets. Returns whether there was such a prefix.
bool BlankPrefixes(std::string& text, size_t start, size_t end) {
  const size_t line_start = LineStart(text, start);
  std::string prefix(Trim(std::string_view(text).substr(line_start, start - line_start)));
  // The first line may have words of its own between the prefix and the module.
  size_t at = LineEnd(text, start) + 1;
  for (int sampled = 0; sampled < 2 && at < end && !prefix.empty(); at = LineEnd(text, at) + 1) {
    const std::string_view line = std::string_view(text).substr(at, LineEnd(text, at) - at);
    if (Trim(line).empty()) continue;
    prefix.resize(MatchPrefix(prefix, line).in_prefix);
    ++sampled;
  }
  if (prefix.empty() || LineEnd(text, start) + 1 >= end) return false;
  for (at = LineEnd(text, start) + 1; at < LineStart(text, end) || (end == text.size() && at < end);
       at = LineEnd(text, at) + 1) {
    const std::string_view line = std::string_view(text).substr(at, LineEnd(text, at) - at);
    const Match match = MatchPrefix(prefix, line);
    // Other output in between goes too, unless it could be a part of the module.
    const bool foreign = !Contains(line, " = ") && line.find_first_of("{}") == kNone;
    std::fill_n(text.begin() + static_cast<ptrdiff_t>(at),
                match.in_prefix == prefix.size() ? match.in_line
                : foreign                        ? line.size()
                                                 : 0,
                ' ');
  }
  return true;
}

// Whether the header at `start` is inside a string whose line ends are written `\n`.
bool IsEscaped(std::string_view text, size_t start) {
  const std::string_view line = text.substr(start, LineEnd(text, start) - start);
  const size_t escape = line.find("\\n");
  return escape != kNone && Contains(line.substr(escape), " = ") &&
         !Contains(line.substr(0, escape), " = ");
}

class Scraper {
 public:
  Scraper(const Bytes& file, std::string text, ParseLog& log)
      : file_(file), text_(std::move(text)), log_(log) {}

  absl::StatusOr<std::vector<Module>> Run() {
    size_t start = FindHeader(text_, 0);
    if (start == kNone) start = FindBody(text_, 0);
    while (start != kNone) {
      RETURN_IF_ERROR(SkipTo(start));
      RETURN_IF_ERROR(IsEscaped(text_, start) ? ReadEscaped(start) : ReadPlain(start));
      start = FindHeader(text_, done_);
    }
    if (modules_.empty() && !first_mention_.ok()) return first_mention_;
    RETURN_IF_ERROR(SkipTo(text_.size()));
    return std::move(modules_);
  }

 private:
  absl::Status FailureOf(const Scanner& in, size_t offset_in_file) const {
    return WithCode(in.failure_code(), file_.ErrorAtText(offset_in_file, in.cause()));
  }

  // Text between modules is other output. If it looks like HLO, it is a part that could not be
  // read, and must not vanish.
  absl::Status SkipTo(size_t end) {
    const std::string_view skipped = std::string_view(text_).substr(0, end);
    if (const size_t stray = modules_.empty() ? kNone : FindBody(skipped, done_); stray != kNone) {
      Scanner in(text_, done_);
      if (AtComputation(Scanner(text_, stray)) ||
          LineStart(text_, stray) <= LineEnd(text_, in.Offset()) + 1) {
        in.Expected("a computation");
        return file_.ErrorAtText(in.failure_offset(), in.cause());
      }
    }
    if (!Scanner(skipped, std::min(done_, end)).AtEnd())
      log_.repairs.insert("skipped other text around the module");
    return absl::OkStatus();
  }

  absl::Status ReadPlain(size_t start) {
    if (LineStart(text_, start) != start &&
        BlankPrefixes(text_, start, std::min(FindHeader(text_, start + 1), text_.size()))) {
      log_.repairs.insert("removed a prefix from each line");
    }
    Scanner in(text_, start);
    Module module = ReadModule(in, log_);
    done_ = in.position();
    if (in.ok()) {
      module.text = file_;
      modules_.push_back(std::move(module));
      return absl::OkStatus();
    }
    // A log may name a module without printing it.
    const auto error = [&] { return FailureOf(in, in.failure_offset()); };
    done_ = LineEnd(text_, start);
    const size_t next = FindHeader(text_, done_);
    if (next == kNone || Contains(std::string_view(text_).substr(start, next - start), " = "))
      return error();
    if (first_mention_.ok()) first_mention_ = error();
    return absl::OkStatus();
  }

  absl::Status ReadEscaped(size_t start) {
    const size_t open = text_.find_last_of("'\"\n", start);
    const char quote = open == kNone ? '\n' : text_[open];
    std::string plain;
    std::vector<size_t> origins;  // Of each byte of `plain`.
    for (done_ = start; done_ < text_.size() && text_[done_] != quote && text_[done_] != '\n';) {
      const size_t used =
          text_[done_] == '\\' ? DecodeCEscape(std::string_view(text_).substr(done_), plain) : 0;
      if (used == 0) plain += text_[done_];
      origins.resize(plain.size(), done_);
      done_ += std::max<size_t>(used, 1);
    }
    origins.push_back(done_);
    Scanner in(plain);
    Module& module = modules_.emplace_back(ReadModule(in, log_));
    module.text = file_;
    for (Computation& computation : module.computations) {
      for (Instruction& instruction : computation.instructions) {
        if (instruction.text_offset != Instruction::kNotInText)
          instruction.text_offset = origins[instruction.text_offset];
      }
    }
    if (FindBody(plain, in.position()) != kNone) in.Expected("a computation");
    log_.repairs.insert("undid the escapes of a quoted string");
    return in.ok() ? absl::OkStatus() : FailureOf(in, origins[in.failure_offset()]);
  }

  const Bytes& file_;
  std::string text_;
  ParseLog& log_;
  std::vector<Module> modules_;
  size_t done_ = 0;
  absl::Status first_mention_;
};

}  // namespace

size_t FindHeader(std::string_view text, size_t from) {
  constexpr std::string_view kWord = "HloModule";
  for (size_t at = from; (at = text.find(kWord, at)) != kNone; ++at) {
    const std::string_view line = text.substr(0, LineEnd(text, at)),
                           before = line.substr(0, at).substr(LineStart(text, at));
    if ((!before.empty() && IsWordChar(before.back()) && !before.ends_with("\\n")) ||
        Trim(before).starts_with("//"))
      continue;

    Scanner in(line, at + kWord.size());
    if (in.Offset() == at + kWord.size() || Contains(before, "CHECK")) continue;
    in.Accept('%');
    in.Word("a name");
    if (!in.ok()) continue;
    if (Trim(before).empty() || in.AtEnd() || in.Accept("\\n") ||
        (in.Accept(':') && (in.AtEnd() || in.Accept("\\n"))) || AtComputation(in))
      return at;
    if (in.Accept(',') && (in.AtEnd() || (!in.Word("a key").empty() && in.Accept('=')))) return at;
  }
  return kNone;
}

size_t FindBody(std::string_view text, size_t from) {
  for (size_t at = from; at < text.size(); at = LineEnd(text, at) + 1) {
    const std::string_view line = text.substr(at, LineEnd(text, at) - at);
    if (Trim(line).empty() || Trim(line).starts_with("//")) continue;
    for (const size_t skip : {size_t{0}, line.find("] ") + 1}) {
      Scanner in(text.substr(0, at + line.size() + 4096), at + skip);
      const size_t start = in.Offset();
      if (start < at + line.size() &&
          (Trim(line.substr(skip)) == "FileNames" || AtComputation(in) || AtInstruction(in)))
        return start;
    }
  }
  return kNone;
}

absl::StatusOr<std::vector<Module>> ScrapeModules(const Bytes& text, ParseLog& log) {
  ASSIGN_OR_RETURN(std::string all, text.ReadAll(kMaxProtoBytes * 4));
  return Scraper(text, std::move(all), log).Run();
}

}  // namespace xlatool
