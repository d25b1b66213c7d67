// `xlatool hlo verify`.
#include "hlo/analysis/verify.h"

#include "cli/programs.h"
#include "hlo/text/locate.h"
#include "hlo/text/printer.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// Returns a text such as "a is f32[2], b is f32[3]".
std::string OperandShapes(const Site& site) {
  std::vector<std::string> shapes;
  for (size_t i = 0; i < site.instruction.operands.size(); ++i)
    shapes.push_back(Cat(site.operand(i).name, " is ", ShapeText(site.operand_shape(i))));
  return FirstFew(shapes);
}

Description DescribeFault(const Fault& fault, const std::string& path, const Sources& sources) {
  const Module& module = sources.module();
  const Site site = SiteOf(module, fault.place);
  const Violation& violation = fault.violation;
  const std::string cause = Cat(site.instruction.name, " (", site.instruction.opcode->name,
                                ") breaks a rule: ", violation.rule);
  Json line, column;
  std::string text;
  if (const std::optional<uint64_t> offset =
          TextOffsetOf(module, site.instruction, violation.focus)) {
    const Bytes::LineAndColumn position = module.text.PositionAt(*offset);
    line = position.line;
    column = position.column;
    text = MessageOf(module.text.ErrorAtText(*offset, cause));
  } else {
    text = Cat(path, ": in ", site.computation.name, ": ", cause, "\n  ",
               InstructionLine(module, fault.place));
  }
  const Blame blame = sources.Of(fault.place);
  Description description;
  description.Add("computation", site.computation.name)
      .Add("instruction", site.instruction.name)
      .Add("opcode", site.instruction.opcode->name)
      .Add("line", line)
      .Add("column", column)
      .Add("rule", violation.rule)
      .Add("expected", NullIfEmpty(violation.expected))
      .Add("found", NullIfEmpty(violation.found))
      .Add("source", NullIfEmpty(blame.line.ToString()));
  Tone tone = Tone::kHeading;
  for (const std::string_view text_line : Split(text, '\n'))
    description.Show(std::string(text_line), std::exchange(tone, Tone::kPlain));
  if (!violation.expected.empty())
    description.Say(Cat("  expected ", violation.expected, ", found ", violation.found));
  if (!site.instruction.operands.empty()) description.Say(Cat("  where ", OperandShapes(site)));
  if (blame.is_chosen && !blame.is_inferred)
    description.Show(Cat("  from ", sources.ShortText(blame.line)), Tone::kAside);
  return description;
}

struct Tallies {
  int64_t modules = 0, faulty_modules = 0, faults = 0;
};

void VerifyModule(const Document& document, const Module& module, Tallies& tallies,
                  Report& report) {
  // The limit holds for JSON too, because finding a fault's line reads all the text before it.
  constexpr size_t kMostShown = 20;
  const Verification verification = Verify(module);
  const std::vector<Fault>& faults = verification.faults;
  const std::vector<std::string_view> unchecked(verification.unchecked.begin(),
                                                verification.unchecked.end());
  if (!unchecked.empty())
    report.Add({Gap::Kind::kSkipped,
                Cat("in ", document.path, ", what has no rule: ", FirstFew(unchecked))});
  ++tallies.modules;
  std::vector<Description> errors;
  const size_t shown = report.RowsToShow(faults.size(), kMostShown);
  if (!faults.empty()) {
    ++tallies.faulty_modules;
    tallies.faults += std::ssize(faults);
    const Sources sources(module);
    for (const Fault& fault : std::span(faults).first(shown))
      errors.push_back(DescribeFault(fault, document.path, sources));
  }
  Description description;
  description.Add("path", document.path)
      .Add("module", module.name)
      .Add("valid", faults.empty())
      .Add("error_count", std::ssize(faults))
      .AddList("errors", std::move(errors))
      .Add("unchecked", unchecked);
  if (shown < faults.size()) description.Show(MoreText(faults.size() - shown), Tone::kAside);
  report.Write(description);
}

absl::Status VerifyStage(const Stage& stage, Tallies& tallies, Report& report) {
  ASSIGN_OR_RETURN(const Document document, OpenModules(stage));
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  for (const Module& module : *modules) VerifyModule(document, module, tallies, report);
  return absl::OkStatus();
}

absl::Status VerifyInput(const Arguments& args, const std::string& input, Tallies& tallies,
                         Report& report) {
  ASSIGN_OR_RETURN(const std::vector<Program> programs, ProgramsOf(args, input));
  std::vector<Stage> stages;
  for (const Program& program : programs) {
    if (args.Has("stage")) {
      if (const std::optional<Stage> stage = program.FindStage(args.Get("stage"))) {
        stages.push_back(*stage);
      } else {
        report.Add({Gap::Kind::kSkipped, Cat(program.Title(), ", which lacks that stage")});
      }
    } else if (program.stages.empty()) {
      stages.push_back(program.LastStage());
    } else {
      stages.insert(stages.end(), program.stages.begin(), program.stages.end());
    }
  }
  if (stages.empty()) return NoSuchStage(input, programs, args.Get("stage"));
  for (const Stage& stage : stages)
    report.Continue(VerifyStage(stage, tallies, report), stage.path);
  return absl::OkStatus();
}

absl::Status RunVerify(const Arguments& args, Report& report) {
  Tallies tallies;
  for (const std::string& input : args.All("INPUT"))
    report.Continue(VerifyInput(args, input, tallies, report), input);
  if (tallies.modules == 0) return absl::OkStatus();
  const std::string modules = Count(tallies.modules, "module");
  report.Conclude({.has_finding = tallies.faults > 0,
                   .finding = Cat(Count(tallies.faults, "error"), " in ", tallies.faulty_modules,
                                  " of ", modules),
                   .all_clear = Cat("no errors in ", modules),
                   .partly_clear = Cat("what was checked of ", modules, " breaks no rule")});
  return absl::OkStatus();
}

const Registration<Command> kVerify({
    .name = "hlo verify",
    .question = Question::kReports,
    .summary = "Check that a module's shapes and attributes fit together",
    .examples = {"xlatool hlo verify edited.hlo", "xlatool hlo verify /tmp/dump --module 4"},
    .parameters = {Positionals("INPUT", "A module or a dump folder"), ModuleOption(),
                   StageOption()},
    .reads_files = true,
    .details =
        "Exits with 1 if a module breaks a rule. In a dump folder every stage is checked. Like "
        "XLA's verifier before layout assignment, it ignores layouts and allows mixed precision.",
    .run = RunVerify,
});

}  // namespace
}  // namespace xlatool
