#include "dumps.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "document/dump.h"
#include "io/text.h"
#include "programs.h"

namespace xlatool {
namespace {

absl::StatusOr<ProgramDiff> DiffDocuments(const Document& a, const Document& b) {
  ASSIGN_OR_RETURN(const Module* left, OnlyModule(a));
  ASSIGN_OR_RETURN(const Module* right, OnlyModule(b));
  return DiffPrograms(*left, *right);
}

// Where and what to dump differs between any two dumps, and changes no program.
absl::StatusOr<std::set<std::string>> OptionLines(const std::string& path) {
  std::set<std::string> lines;
  if (path.empty()) return lines;
  ASSIGN_OR_RETURN(const Bytes bytes, OpenTextFile(path));
  ASSIGN_OR_RETURN(const std::string text, bytes.ReadAll());
  for (const std::string_view line : Split(text, '\n')) {
    if (!Trim(line).empty() && !line.starts_with("xla_dump_")) lines.emplace(Trim(line));
  }
  return lines;
}

class DumpComparer {
 public:
  explicit DumpComparer(const CompareOptions& options) : options_(options) {}

  // The source's own change shows best before optimization. Only if there is none do the
  // optimized programs count, which flags or the compiler can change.
  absl::Status Compare(const DumpProgram& a, const DumpProgram& b) {
    RETURN_IF_ERROR(CompareOptions(a, b));
    const DumpStage a_last = a.LastStage().value_or(DumpStage()),
                    b_last = b.LastStage().value_or(DumpStage());
    const auto a_first = a.LastStage("before_optimizations"),
               b_first = b.LastStage("before_optimizations");
    ASSIGN_OR_RETURN(const Document left, OpenStage(a_last));
    ASSIGN_OR_RETURN(const Document right, OpenStage(b_last));
    ProgramDiff diff;
    std::string stage = "before_optimizations";
    if (a_first && b_first) {
      ASSIGN_OR_RETURN(const Document early_left,
                       a_first->path == a_last.path ? left : OpenStage(*a_first));
      ASSIGN_OR_RETURN(const Document early_right,
                       b_first->path == b_last.path ? right : OpenStage(*b_first));
      ASSIGN_OR_RETURN(diff, DiffDocuments(early_left, early_right));
    }
    if (diff.changes.empty() &&
        (!a_first || !b_first || (a_last.name != stage && b_last.name != stage))) {
      stage = b_last.name;
      ASSIGN_OR_RETURN(diff, DiffDocuments(left, right));
    }
    if (diff.changes.empty()) return absl::OkStatus();
    for (const ProgramChange& change : diff.changes)
      result.changes.push_back(ChangeJson(change).Add("module", b.name).Add("stage", stage));
    result.lines.push_back({Cat(b.Title(), ", ", stage, ":"), Color::kBold});
    if (!diff.opcode_deltas.empty())
      result.lines.push_back({"  opcodes: " + OpcodeDeltaText(diff)});
    ASSIGN_OR_RETURN(const MemoryProfile before, ProfileDocument(left, a_last.assignment_path));
    ASSIGN_OR_RETURN(const MemoryProfile after, ProfileDocument(right, b_last.assignment_path));
    programs.push_back(Json()
                           .Add("module", b.name)
                           .Add("id", b.id)
                           .Add("opcodes", OpcodeDeltaJson(diff))
                           .Add("memory", AddMemoryDeltas(before, after, "  ", result)));
    AddChangeLines(diff, options_, "  ", result);
    return absl::OkStatus();
  }

  void AddUnpaired(const DumpProgram& program, bool in_a, const std::string& folder) {
    result.changes.push_back(
        ChangeJson({"module", "", program.name, "", in_a ? program.Title() : "",
                    in_a ? "" : program.Title()}));
    result.lines.push_back({Cat(program.Title(), ": only in ", folder), Color::kYellow});
  }

  Comparison result;
  Json::Array programs;

 private:
  // Programs share their options, so each line is reported once.
  absl::Status CompareOptions(const DumpProgram& a, const DumpProgram& b) {
    if (a.debug_options.empty() || b.debug_options.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(const std::set<std::string> left, OptionLines(a.debug_options));
    ASSIGN_OR_RETURN(const std::set<std::string> right, OptionLines(b.debug_options));
    for (const bool in_a : {true, false}) {
      for (const std::string& line : in_a ? left : right) {
        if ((in_a ? right : left).contains(line) || !reported_.emplace(in_a, line).second) continue;
        result.changes.push_back(ChangeJson({"debug_options", "", line.substr(0, line.find(':')),
                                             "", in_a ? line : "", in_a ? "" : line}));
        result.lines.push_back(
            {Cat("debug_options: ", in_a ? "- " : "+ ", line), in_a ? Color::kRed : Color::kGreen});
      }
    }
    return absl::OkStatus();
  }

  const xlatool::CompareOptions& options_;
  std::set<std::pair<bool, std::string>> reported_;
};

// `SSSS.PIPELINE.after_PASS.before_NEXT` is the state after PASS. Unchanged states are not dumped.
std::string PassOf(const std::string& stage) {
  const std::vector<std::string_view> parts = Split(stage, '.');
  if (parts.size() < 3) return "(the last passes)";
  std::string_view pass = parts[2];
  if (parts.size() == 3 || !ConsumePrefix(pass, "after_")) return Cat(parts[1], ": ", parts[2]);
  return pass == "pipeline-start" ? Cat("(before ", parts[1], ")") : std::string(pass);
}

absl::Status AddPasses(const DumpProgram& program, const CompareOptions& options,
                       Comparison& result) {
  result.lines.push_back(
      {Cat(program.Title(), ": ", Count(static_cast<int64_t>(program.stages.size()), "stage")),
       Color::kBold});
  ASSIGN_OR_RETURN(Document before, OpenStage(program.stages[0]));
  for (const DumpStage& stage : std::span(program.stages).subspan(1)) {
    ASSIGN_OR_RETURN(Document after, OpenStage(stage));
    ASSIGN_OR_RETURN(const ProgramDiff diff, DiffDocuments(before, after));
    before = std::move(after);
    if (diff.changes.empty()) continue;
    Json::Array changes;
    for (const ProgramChange& change : diff.changes) changes.push_back(ChangeJson(change));
    const std::string summary = Cat(Count(static_cast<int64_t>(changes.size()), "change"),
                                    diff.opcode_deltas.empty() ? "" : "; ", OpcodeDeltaText(diff));
    Json pass = Json()
                    .Add("kind", "pass")
                    .Add("module", program.name)
                    .Add("pass", PassOf(stage.name))
                    .Add("stage", stage.name);
    result.changes.push_back(
        pass.Add("opcodes", OpcodeDeltaJson(diff)).Add("changes", std::move(changes)));
    result.lines.push_back({Cat("  ", IsDigit(stage.name[0]) ? stage.name.substr(0, 4) : "last",
                                " ", PassOf(stage.name), ": ", summary)});
    if (options.most_lines == SIZE_MAX) AddChangeLines(diff, options, "    ", result);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Comparison> CompareDumps(const std::string& a, const std::string& b,
                                        const std::string& pattern, const CompareOptions& options,
                                        Report& report) {
  ASSIGN_OR_RETURN(const std::vector<DumpProgram> left, ListPrograms(a, pattern));
  ASSIGN_OR_RETURN(const std::vector<DumpProgram> right, ListPrograms(b, pattern));
  std::map<std::string, std::deque<const DumpProgram*>> waiting;
  // Two lone programs belong together, even if the function was renamed.
  const bool lone = left.size() == 1 && right.size() == 1;
  for (const DumpProgram& program : right) waiting[lone ? "" : program.name].push_back(&program);
  DumpComparer comparer(options);
  for (const DumpProgram& program : left) {
    std::deque<const DumpProgram*>& others = waiting[lone ? "" : program.name];
    if (others.empty()) {
      comparer.AddUnpaired(program, true, a);
    } else {
      report.Continue(comparer.Compare(program, *others.front()));
      others.pop_front();
    }
  }
  for (const auto& [name, others] : waiting) {
    for (const DumpProgram* program : others) comparer.AddUnpaired(*program, false, b);
  }
  comparer.result.extra.emplace_back("programs", std::move(comparer.programs));
  return std::move(comparer.result);
}

absl::StatusOr<Comparison> ComparePasses(const std::string& folder, const std::string& pattern,
                                         const CompareOptions& options, Report& report) {
  ASSIGN_OR_RETURN(const std::vector<DumpProgram> programs, ListPrograms(folder, pattern));
  Comparison result;
  for (const DumpProgram& program : programs) {
    const bool per_pass =
        std::any_of(program.stages.begin(), program.stages.end(),
                    [](const DumpStage& stage) { return IsDigit(stage.name[0]); });
    if (per_pass) report.Continue(AddPasses(program, options, result));
  }
  if (result.lines.empty())
    return Error(folder,
                 ": has no dumps of single passes\nadd --xla_dump_hlo_pass_re=.* to XLA_FLAGS, or "
                 "give a second folder to compare with");
  return result;
}

}  // namespace xlatool
