// `xlatool hlo extract`.
#include "hlo/extract.h"

#include "cli/files.h"
#include "core/log.h"
#include "document/dump.h"
#include "document/open.h"

namespace xlatool {
namespace {

// In a dump folder, the newest stage that has the instruction.
absl::StatusOr<Module> ExtractFromDump(const Arguments& args, int64_t depth) {
  ASSIGN_OR_RETURN(const std::vector<DumpProgram> programs,
                   ListPrograms(args.Get("FILE"), args.Get("module")));
  absl::Status first_error;
  for (const DumpProgram& program : programs) {
    for (const DumpStage& stage : {program.LastStage(), program.FirstStage()}) {
      const absl::StatusOr<Document> document = OpenStage(stage);
      absl::StatusOr<Module> module =
          document.ok()
              ? In(document->path, Extract(**OnlyModule(*document), args.Get("INSTRUCTION"), depth))
              : document.status();
      first_error.Update(module.status());
      if (!module.ok()) continue;
      Note("extracted from ", document->path);
      return module;
    }
  }
  return first_error;
}

absl::StatusOr<Module> ExtractFromFile(const Arguments& args, int64_t depth) {
  ASSIGN_OR_RETURN(const Document document, OpenInput(args, "FILE"));
  ASSIGN_OR_RETURN(const Module* module, OnlyModule(document));
  return In(document.path, Extract(*module, args.Get("INSTRUCTION"), depth));
}

absl::Status RunExtract(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const Format* format, args.Get("output").ends_with(".txt") && !args.Has("to")
                                             ? Registry<Format>::Get("hlo", "format")
                                             : OutputFormat(args, "hlo"));
  ASSIGN_OR_RETURN(const int64_t depth,
                   args.Integer("depth", format->name == "dot" ? 3 : INT64_MAX));
  std::vector<Module> modules;
  ASSIGN_OR_RETURN(modules.emplace_back(), IsDumpFolder(args.Get("FILE"))
                                               ? ExtractFromDump(args, depth)
                                               : ExtractFromFile(args, depth));
  if (args.IsOn("anonymize")) {
    ASSIGN_OR_RETURN(const bool has_free_text, Anonymize(modules[0]));
    if (has_free_text)
      Note(
          "custom-call targets, backend configs and frontend attributes are kept, as XLA needs "
          "them; read them before you share this");
  }
  const Document extract{.path = args.Get("FILE"), .modules = Lazy(std::move(modules))};
  return WriteDocument(extract, *format, {.allow_loss = args.IsOn("allow-loss")},
                       args.Get("output"), report);
}

const Registration<Command> kExtract({
    .name = "hlo extract",
    .summary = "Cut one instruction and its operands out as a module of its own",
    .examples = {"xlatool hlo extract module.hlo fusion.12 --depth 1 --anonymize -o repro.hlo",
                 "xlatool hlo extract module.hlo log.1 --to dot | dot -Tsvg > log.svg"},
    .parameters = {Positional("FILE", "A module or a dump folder"),
                   Positional("INSTRUCTION", "The instruction's name"),
                   Option("depth", "N",
                          "How many steps of operands to keep; by default all, and 3 for dot"),
                   Flag("anonymize", "Remove names, metadata and paths"),
                   Option("module", "NAME",
                          "In a dump folder, the programs with this id or matching this pattern"),
                   Option("to", "FORMAT", "The output's format; by default hlo"),
                   Option("output", "OUT", "The file to write instead of stdout", 'o')},
    .reads_files = true,
    .details = "Operands beyond the depth become parameters.",
    .run = RunExtract,
});

}  // namespace
}  // namespace xlatool
