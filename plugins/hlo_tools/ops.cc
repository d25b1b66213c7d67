// `xlatool hlo ops`.
#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>

#include "cli/files.h"
#include "document/dump.h"
#include "document/open.h"
#include "hlo/attributes.h"
#include "hlo/order.h"
#include "hlo/source.h"
#include "io/file.h"
#include "shape/text.h"

namespace xlatool {
namespace {

class Lister {
 public:
  Lister(const Arguments& args, Report& report)
      : args_(args),
        report_(report),
        counts_(args.IsOn("count") || args.Has("by")),
        by_(args.Has("by") ? args.Get("by") : "opcode") {}

  // `title` tells the programs of a dump folder apart.
  absl::Status Add(const Document& document, const std::string& title) {
    ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
    if (modules->empty()) return OnlyModule(document).status();
    for (const Module& module : *modules) {
      for (const int32_t position : PostOrder(module)) {
        const Computation& computation = module.computations[position];
        for (const int32_t i : ExecutionOrder(computation)) {
          const Site site{module, computation, computation.instructions[i]};
          if (IsWanted(site))
            RETURN_IF_ERROR(
                In(document.path,
                   AddInstruction(site, document.path, modules->size() > 1 ? module.name : title)));
        }
      }
    }
    return absl::OkStatus();
  }

  void Finish() {
    report_.Write(table_);
    std::vector<std::pair<std::string, Total>> totals(totals_.begin(), totals_.end());
    std::stable_sort(totals.begin(), totals.end(),
                     [](const auto& a, const auto& b) { return a.second.count > b.second.count; });
    Table table({">COUNT", ">BYTES", Upper(by_)});
    for (const auto& [key, total] : totals) {
      table.Add({Cat(total.count), Cat(total.bytes), key.empty() ? "-" : key});
      report_.Row(
          Json().Add(by_, NullIfEmpty(key)).Add("count", total.count).Add("bytes", total.bytes));
    }
    report_.Write(table);
  }

 private:
  struct Total {
    int64_t count = 0, bytes = 0;
  };

  bool IsWanted(const Site& site) {
    const auto [known, is_new] = wanted_opcodes_.try_emplace(std::string(site.instruction.opcode));
    if (is_new) {
      const std::vector<std::string>& patterns = args_.All("opcode");
      known->second = (!args_.IsOn("collectives") || OpcodeNamed(known->first).is_collective()) &&
                      (patterns.empty() ||
                       std::any_of(patterns.begin(), patterns.end(), [&](const std::string& p) {
                         return MatchesGlob(p, known->first);
                       }));
    }
    if (!known->second || !args_.Has("source")) return known->second;
    // The pattern may leave out the line, the folders, or both.
    const std::string& pattern = args_.Get("source");
    const std::string source = SourceOf(site.module, site.instruction);
    const std::array<std::string, 4> patterns = {pattern, pattern + ":*", "*/" + pattern,
                                                 "*/" + pattern + ":*"};
    return !source.empty() &&
           std::any_of(patterns.begin(), patterns.end(),
                       [&](const std::string& p) { return MatchesGlob(p, source); });
  }

  absl::Status AddInstruction(const Site& site, const std::string& path, const std::string& title) {
    const Instruction& instruction = site.instruction;
    const int64_t bytes = LeafBytes(instruction.shape->shape);
    if (counts_) {
      Total& total = totals_[by_ == "source" ? SourceOf(site.module, instruction)
                                             : std::string(instruction.opcode)];
      total = {total.count + 1, AddBytes(total.bytes, bytes)};
      return absl::OkStatus();
    }
    std::string groups;
    if (const Opcode& opcode = OpcodeNamed(instruction.opcode);
        opcode.attributes[0]->spelling == Spelling::kChannel) {
      xla::HloInstructionProto proto;
      RETURN_IF_ERROR(LoadAttributes(site, proto));
      for (const char* name : {"replica_groups", "source_target_pairs"}) {
        if (opcode.Find(name)) AppendAttribute(groups, *opcode.Find(name), site, proto, false);
      }
      groups.erase(0, groups.find('=') + 1);
    }
    std::string& shape = shape_texts_[instruction.shape->text];
    if (shape.empty()) shape = ShapeText(instruction.shape->shape);
    const std::vector<SourceLine> stack =
        CallStack(site.module, instruction, report_.style().full ? 100 : 1);
    const std::string source = stack.empty() ? "" : stack[0].ToString();
    const std::string_view op_name = OpNameOf(instruction);
    if (!report_.json()) {
      table_.Add({title, std::string(site.computation.name), std::string(instruction.name),
                  std::string(instruction.opcode), shape, Cat(bytes), groups,
                  stack.empty() ? "-" : Join(stack, "<", std::mem_fn(&SourceLine::ToString)),
                  std::string(op_name)});
      return absl::OkStatus();
    }
    Json row;
    row.Add("computation", site.computation.name)
        .Add("name", instruction.name)
        .Add("opcode", instruction.opcode)
        .Add("shape", shape);
    row.Add("source", NullIfEmpty(source))
        .Add("op_name", NullIfEmpty(op_name))
        .Add("function", NullIfEmpty(stack.empty() ? "" : stack[0].function));
    row.Add("bytes", bytes)
        .Add("replica_groups", NullIfEmpty(groups))
        .Add("module", site.module.name);
    if (!title.empty()) row.Add("path", path);
    if (report_.style().full) {
      Json::Array lines;
      for (const SourceLine& line : stack) lines.emplace_back(line.ToString());
      row.Add("stack", std::move(lines));
    }
    report_.Row(row);
    return absl::OkStatus();
  }

  const Arguments& args_;
  Report& report_;
  bool counts_;
  std::string by_;
  std::map<std::string, bool> wanted_opcodes_;
  std::unordered_map<std::string, std::string> shape_texts_;
  std::map<std::string, Total> totals_;
  Table table_{{"PROGRAM", "COMPUTATION", "NAME", "OPCODE", "SHAPE", ">BYTES", "GROUPS", "SOURCE",
                "OP_NAME"}};
};

absl::Status RunOps(const Arguments& args, Report& report) {
  Lister lister(args, report);
  if (!IsDumpFolder(args.Get("INPUT"))) {
    ASSIGN_OR_RETURN(const Document document, OpenInput(args, "INPUT"));
    RETURN_IF_ERROR(lister.Add(document, ""));
  } else {
    ASSIGN_OR_RETURN(const std::vector<DumpProgram> programs,
                     ListPrograms(args.Get("INPUT"), args.Get("module")));
    bool found = false;
    for (const DumpProgram& program : programs) {
      const std::optional<DumpStage> stage =
          program.LastStage(args.Has("stage") ? Cat("*", args.Get("stage"), "*") : "*");
      if (!stage) continue;
      found = true;
      const absl::StatusOr<Document> document = OpenStage(*stage);
      report.Continue(document.ok()
                          ? lister.Add(*document, Cat(program.id, ".", program.ShortName()))
                          : document.status());
    }
    if (!found)
      return Error(args.Get("INPUT"), ": no stage has ", Quote(args.Get("stage")), " in its name");
  }
  lister.Finish();
  return absl::OkStatus();
}

const Registration<Command> kOps({
    .name = "hlo ops",
    .summary = "List or count instructions, with their sizes and source lines",
    .examples = {"xlatool hlo ops /tmp/dump --collectives",
                 "xlatool hlo ops module.hlo --opcode 'all-*' --json",
                 "xlatool hlo ops module.hlo --source model.py --count"},
    .parameters = {Positional("INPUT", "A module or a dump folder"),
                   Option("opcode", "GLOB", "Only opcodes that match; can be repeated"),
                   Flag("collectives", "Only instructions that communicate between devices"),
                   Option("source", "GLOB", "Only those whose file or file:line matches"),
                   Flag("count", "Count them instead of listing them"),
                   Option("by", "opcode|source", "What to count by"),
                   Option("module", "NAME",
                          "In a dump folder, the programs with this id or matching this pattern"),
                   Option("stage", "TEXT",
                          "In a dump folder, the last stage with this in its name")},
    .reads_files = true,
    .details = "In a dump folder each program's last stage is read. With --full, each instruction "
               "has its whole call stack.",
    .run = RunOps,
});

}  // namespace
}  // namespace xlatool
