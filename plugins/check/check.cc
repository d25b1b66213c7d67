// `xlatool check`.
#include "check/check.h"

#include "cli/chips.h"
#include "cli/files.h"
#include "cli/findings.h"
#include "cli/programs.h"
#include "io/file.h"
#include "report/units.h"

namespace xlatool {
namespace {

absl::StatusOr<double> ParseSlack(std::string_view text) {
  std::string_view number = text;
  const bool is_percentage = ConsumeSuffix(number, "%");
  const std::optional<double> slack = ParseCount(number);
  // "5" could mean 5% or 500%.
  if (!slack || !(*slack >= 0) || (!is_percentage && *slack >= 1))
    return Error("--slack: ", Quote(text), " is not a share such as 5% or 0.05");
  return is_percentage ? *slack / 100 : *slack;
}

absl::StatusOr<CheckOptions> CheckOptionsFrom(const Arguments& args) {
  CheckOptions options{.module = args.Get("module"),
                       .frame = FrameChoiceFrom(args),
                       .wants_figures = args.Has("save-baseline")};
  ASSIGN_OR_RETURN(options.chips, ChipChoiceFrom(args));
  for (const std::string& text : args.All("ignore")) RETURN_IF_ERROR(options.Ignore(text));
  for (const std::string& text : args.All("max")) RETURN_IF_ERROR(options.budget.AddLimit(text));
  if (args.Has("slack")) {
    if (!args.Has("baseline")) return Error("--slack needs --baseline");
    ASSIGN_OR_RETURN(options.budget.slack, ParseSlack(args.Get("slack")));
  }
  if (args.Has("baseline")) {
    ASSIGN_OR_RETURN(options.budget.baseline, BaselineAt(args.Get("baseline"), options));
  }
  return options;
}

// Only findings go to stdout, so that a clean build prints nothing there.
void NoteScope(const CheckAnswer& answer) {
  for (const std::string& warning : answer.warnings) Warn(warning);
  if (answer.findings.empty() && !answer.programs.empty())
    Note("found nothing in ", FirstFew(answer.programs), " with the rules ",
         Join(answer.rules, ", "));
  if (!answer.unchecked.empty()) Note("not checked: ", Join(answer.unchecked, "; "));
}

absl::Status SaveBaseline(const CheckAnswer& answer, const std::string& path) {
  if (!answer.failures.empty() || answer.figures.empty())
    return Error(path, ": not written, because not every program could be measured");
  RETURN_IF_ERROR(WriteFile(path, BaselineText(answer.figures)));
  Note("the baseline is saved as ", path);
  return absl::OkStatus();
}

absl::Status RunCheck(const Arguments& args, Report& report) {
  if (args.Has("save-baseline"))
    RETURN_IF_ERROR(CheckExtension(args.Get("save-baseline"), "a baseline", {".json"}));
  ASSIGN_OR_RETURN(const CheckOptions options, CheckOptionsFrom(args));
  std::vector<Contents> inputs;
  for (const std::string& path : args.All("INPUT")) {
    ASSIGN_OR_RETURN(Contents contents, ContentsOf(args, path));
    inputs.push_back(std::move(contents));
  }
  ASSIGN_OR_RETURN(const CheckAnswer answer, Check(inputs, options));
  for (const Finding& finding : answer.findings) {
    report.Write(DescribeFinding(finding, report.style()));
    report.Line();
  }
  for (const Gap& failure : answer.failures) report.Add(failure);
  NoteScope(answer);
  report.Conclude({.has_finding = !answer.findings.empty(),
                   .finding = Cat(Count(std::ssize(answer.findings), "finding"),
                                  ". --ignore RULE[:SOURCE] leaves out what is intended.")});
  if (args.Has("save-baseline")) return SaveBaseline(answer, args.Get("save-baseline"));
  return absl::OkStatus();
}

const Registration<Command> kCheck({
    .name = "check",
    .question = Question::kMistakes,
    .summary = "Find costly mistakes in a program, each with its line and a fix",
    .examples = {"xlatool check /tmp/dump", "xlatool check step.mlir --chip h100",
                 "xlatool check /tmp/dump /tmp/profile",
                 "xlatool check /tmp/dump --max memory=18GiB --ignore upcast:model.py:12",
                 "xlatool check /tmp/dump --baseline baseline.json"},
    .parameters =
        {Positionals("INPUT",
                     "A module, a dump or a profile. Several dumps count as the hosts of one job"),
         ChipOption("Check that it fits on this chip, by default the input's own"),
         ChipFileOption(),
         Option("ignore", "RULE[:SOURCE]",
                "Leave out a rule, or its findings at a line, file, argument or program; can be "
                "repeated"),
         Option("max", "KEY=VALUE",
                "A limit on one device's memory, flops, bytes or sent; can be repeated"),
         Option("baseline", "FILE", "Fail if a figure has grown since this dump, module or JSON"),
         Option("slack", "SHARE", "The growth that --baseline allows; by default 5%"),
         Option("save-baseline", "OUT", "Write the figures as a small JSON file for --baseline"),
         ModuleOption(), FrameOption(), LibraryOption()},
    .reads_files = true,
    .is_question = true,
    .details =
        "The exit status is 1 if there is a finding. The most costly comes first. The rules are "
        "attention, budget, callback, constant, donation, fit, hosts, idle, padding, "
        "recompile, remat, replicated, reshard, unrolled and upcast.",
    .run = RunCheck,
});

}  // namespace
}  // namespace xlatool
