// `xlatool info`: what files hold.
#include <map>
#include <unordered_map>

#include "cli/files.h"
#include "document/open.h"
#include "dump_summary.h"
#include "graph_summary.h"
#include "io/file.h"
#include "message/equality.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// Finds messages that are equal to an earlier one. Hashing reads a whole file, so it waits until
// a second file has the same outline.
class DuplicateFinder {
 public:
  // The path of the first file with the same values, or "".
  std::string Add(const Document& document, const std::string& outline) {
    if (!document.type) return "";
    const auto [first, is_new] =
        waiting_.try_emplace(outline, Waiting{document.message, document.path});
    if (is_new) return "";
    if (!first->second.hashed) Insert(first->second.message, first->second.path);
    first->second.hashed = true;
    return Insert(document.message, document.path);
  }

 private:
  struct Waiting {
    Lazy<Message> message;
    std::string path;
    bool hashed = false;
  };

  std::string Insert(const Lazy<Message>& lazy, const std::string& path) {
    const Message* message = lazy.Get().value_or(nullptr);
    if (!message) return "";
    const auto [found, is_new] = seen_.emplace(*message, path);
    return is_new ? "" : found->second;
  }

  std::map<std::string, Waiting> waiting_;
  std::unordered_map<Message, std::string, MessageHash, MessageEqual> seen_;
};

void AddArrays(const std::vector<Part>& arrays, size_t shown, Json::Array& rows, Table& table) {
  for (size_t i = 0; i < arrays.size(); ++i) {
    const Part& part = arrays[i];
    const auto bytes = static_cast<int64_t>(part.value.data.size());
    rows.push_back(Json()
                       .Add("name", part.name)
                       .Add("shape", ShapeText(part.value.shape))
                       .Add("label", NullIfEmpty(part.label))
                       .Add("bytes", bytes));
    if (i < shown)
      table.Add({part.name, ShapeText(part.value.shape), HumanBytes(bytes), part.label});
  }
  if (shown < arrays.size())
    table.Add({Cat("(", arrays.size() - shown, " more; --full lists them)")}, Color::kDim);
}

absl::Status Describe(const Document& document, DuplicateFinder& duplicates, Report& report) {
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  ASSIGN_OR_RETURN(const std::vector<Part>* parts, document.parts.Get());
  ASSIGN_OR_RETURN(const std::vector<Part> constants, Constants(document));
  Json::Array module_rows, array_rows;
  Table module_table({"", "", ""}), array_table({"", "", ">", ""});
  for (const Module& module : *modules) {
    const auto computations = static_cast<int64_t>(module.computations.size());
    module_table.Add({modules->size() == 1 ? "module" : Cat("module.", module_rows.size()),
                      module.name,
                      Cat(Count(module.instruction_count(), "instruction"), " in ",
                          Count(computations, "computation"))});
    module_rows.push_back(Json()
                              .Add("name", module.name)
                              .Add("instructions", module.instruction_count())
                              .Add("computations", computations));
  }
  const std::vector<Part> arrays = Arrays(*parts), constant_arrays = Arrays(constants);
  AddArrays(arrays,
            HoldsGraph(document)      ? report.RowsToShow(arrays.size(), 5)
            : report.style().terminal ? report.RowsToShow(arrays.size(), 40)
                                      : arrays.size(),
            array_rows, array_table);
  AddArrays(constant_arrays, report.RowsToShow(constant_arrays.size(), 5), array_rows, array_table);

  Json content;
  content.Add("message", document.type ? Json(document.type->name) : Json())
      .Add("modules", std::move(module_rows))
      .Add("arrays", std::move(array_rows));
  if (HoldsGraph(document)) {
    ASSIGN_OR_RETURN(Json graphs, SummarizeGraphs(document, module_table));
    content.Add("graphs", std::move(graphs));
  }
  const std::string original = duplicates.Add(document, content.ToString());
  Json row = Json().Add("path", document.path).Add("format", document.format);
  for (const auto& [key, value] : *content.As<Json::Object>()) row.Add(key, value);
  report.Row(row.Add("duplicate_of", NullIfEmpty(original)));

  report.Line(
      Cat(document.path, ": ", document.type ? document.type->name + ", " : "", document.format),
      Color::kBold);
  if (!original.empty()) {
    report.Line(Cat("  duplicate of ", original), Color::kYellow);
    return absl::OkStatus();
  }
  report.Write(module_table, "  ");
  report.Write(array_table, "  ");
  return absl::OkStatus();
}

absl::Status RunInfo(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  DuplicateFinder duplicates;
  for (const std::string& input : args.All("PATH")) {
    std::vector<std::string> paths = {input};
    if (IsDumpFolder(input)) {
      const absl::StatusOr<std::vector<DumpProgram>> programs = ListPrograms(input);
      // A folder that XLA did not name is just its files.
      paths = programs.ok() ? std::vector<std::string>()
                            : ListFiles(input).value_or(std::vector<std::string>());
      if (programs.ok()) SummarizeDump(input, *programs, report);
      if (paths.empty()) report.Continue(programs.status());
    }
    for (const std::string& path : paths) {
      const absl::StatusOr<Document> document = OpenDocument(path, options);
      report.Continue(document.ok() ? Describe(*document, duplicates, report) : document.status());
    }
  }
  return absl::OkStatus();
}

const Registration<Command> kInfo({
    .name = "info",
    .summary = "Say what files hold, and which are duplicates",
    .examples = {"xlatool info snapshot.pb", "xlatool info /tmp/dump"},
    .parameters = {Positionals("PATH", "A file, a SavedModel or a dump folder")},
    .reads_files = true,
    .run = RunInfo,
});

}  // namespace
}  // namespace xlatool
