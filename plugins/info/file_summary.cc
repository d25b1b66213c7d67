// `info` on a file.
#include <algorithm>

#include "graph/input_lists.h"
#include "io/file.h"
#include "shape/text.h"
#include "summaries.h"

namespace xlatool {
namespace {

// Appends about `most` of the rows to a table in which several lists line up. If any are left out,
// a last row says so in the cell at `more_cell`.
void AppendRows(const Table& list, size_t most, size_t more_cell, const Report& report,
                Table& table) {
  const size_t shown = report.RowsToShow(list.rows.size(), most);
  for (const Record& row : std::span(list.rows).first(shown)) table.rows.push_back(row);
  if (shown == list.rows.size()) return;
  Record& more = table.rows.emplace_back(list.rows[shown]);
  more.tone = Tone::kAside;
  for (Cell& cell : more.cells) cell.text = "";
  more.cells[more_cell].text = MoreText(list.rows.size() - shown);
}

// Returns a row of a file's overview.
Record OverviewRecord(std::string kind, std::string name, std::string details) {
  return Record()
      .Add({"", ""}, std::move(kind))
      .Add({"", ""}, std::move(name))
      .Add({"", ""}, std::move(details));
}

Table SignatureTable(const std::vector<ModuleSummary::Value>& values, bool are_arguments) {
  Table table;
  for (const ModuleSummary::Value& value : values) {
    const Shape& shape = *value.shape;
    table.rows.push_back(
        Record()
            .Add({"name", ""}, value.name)
            .Add({"shape", ""}, ShapeText(shape))
            .Add({"", "", Unit::kBytes}, shape.is_unbounded() ? Json("?") : Json(LeafBytes(shape)))
            .Add({"label", ""}, value.label)
            .Add({are_arguments ? "sharding" : "", ""}, value.sharding)
            .Add({are_arguments ? "donated" : "", ""}, value.is_donated,
                 value.is_donated ? "donated" : ""));
  }
  return table;
}

Record ModuleRecord(const ModuleSummary& summary, std::string part_name) {
  Record row;
  row.Add({"", ""}, std::move(part_name))
      .AddName({"name", ""}, summary.module->name)
      .Add({"instructions", ""}, summary.instructions,
           Cat(Count(summary.instructions, "instruction"), " in ",
               Count(summary.computations, "computation")))
      .Add({"computations"}, summary.computations)
      .Add({"devices"}, summary.devices.total());
  if (!summary.missing.empty()) row.Add({"missing"}, summary.missing);
  return row.Add({"arguments"}, SignatureTable(summary.arguments, true).ToJson())
      .Add({"results"}, SignatureTable(summary.results, false).ToJson());
}

Json TensorJson(const InputArray& tensor) {
  return Json()
      .Add("name", tensor.name)
      .Add("dtype", DataTypeName(tensor.dtype))
      .Add("shape", tensor.shape);
}

std::string TensorText(const InputArray& tensor) {
  return Cat(DataTypeName(tensor.dtype), " [", DimsText(tensor.shape), "]");
}

// Adds a graph's rows to the overview, and returns its JSON, in which the same facts are nested.
Json AddGraph(const GraphSummary& summary, Table& overview) {
  const Graph& graph = summary.graph;
  const int functions = graph.proto().library().function_size();
  overview.rows.push_back(
      OverviewRecord("graph", Cat(Count(graph.size(), "node"), ", ", Count(functions, "function")),
                     graph.tags.empty() ? "" : "tags: " + Join(graph.tags, ", ")));
  Json::Array placeholders;
  for (const auto& [tensor, op] : summary.placeholders) {
    placeholders.push_back(TensorJson(tensor).Add("op", op));
    if (graph.signatures.empty())
      overview.rows.push_back(OverviewRecord("placeholder", tensor.name, TensorText(tensor)));
  }
  const auto add_tensors = [&](const char* role, const KeyedTensors& tensors) {
    Json json = Json::Object();
    for (const auto& [key, tensor] : tensors) {
      overview.rows.push_back(
          OverviewRecord(role, Cat(key, " = ", tensor.name), TensorText(tensor)));
      json.Add(key, TensorJson(tensor));
    }
    return json;
  };
  Json signatures = Json::Object();
  for (const Signature& signature : graph.signatures) {
    overview.rows.push_back(OverviewRecord("signature", signature.name, signature.method));
    Json json = Json().Add("method_name", signature.method);
    json.Add("inputs", add_tensors("  input", signature.inputs));
    json.Add("outputs", add_tensors("  output", signature.outputs));
    signatures.Add(signature.name, std::move(json));
  }
  return Json()
      .Add("tags", graph.tags)
      .Add("nodes", graph.size())
      .Add("functions", functions)
      .Add("placeholders", std::move(placeholders))
      .Add("signatures", std::move(signatures));
}

// Returns the table of the modules, the graphs and the metadata, and adds their fields.
Table AddOverview(const Document& document, const FileSummary& summary, Description& description) {
  constexpr size_t kLongestValue = 80;
  Table overview;
  const bool has_one_module = (*document.modules.Get())->size() == 1;
  for (const auto& [position, module] : summary.modules)
    overview.rows.push_back(
        ModuleRecord(module, has_one_module ? "module" : Cat("module.", position)));
  description.Add("modules", overview.ToJson());
  if (summary.graphs) {
    Json::Array graphs;
    for (const GraphSummary& graph : *summary.graphs) graphs.push_back(AddGraph(graph, overview));
    description.Add("graphs", std::move(graphs));
  }
  Json metadata;
  for (const auto& [key, value] : document.metadata) {
    metadata.Add(key, value);
    overview.rows.push_back(
        OverviewRecord("metadata", key, Shortened(value, kLongestValue, Cut::kEnd)));
  }
  if (!metadata.is_null()) description.Add("metadata", std::move(metadata));
  return overview;
}

Record ArrayRecord(const Part& part) {
  return Record()
      .AddName({"name", ""}, part.name)
      .Add({"shape", ""}, ShapeText(part.value.shape))
      .Add({"bytes", "", Unit::kBytes}, static_cast<int64_t>(part.value.data.size()))
      .Add({"label", ""}, part.label);
}

// Returns the table of the arrays and the constants, and adds their field. People see scalar
// constants only under --full, because a program has hundreds.
Table AddArrays(const FileSummary& summary, const Report& report, Description& description) {
  constexpr size_t kMostConstants = 5, kMostOnTerminal = 40;
  Table arrays, constants, table;
  Json::Array all;
  for (const Part& part : summary.arrays)
    all.push_back(arrays.rows.emplace_back(ArrayRecord(part)).ToJson());
  for (const Part& part : summary.constants) {
    Record row = ArrayRecord(part);
    all.push_back(row.ToJson());
    if (report.style().full || part.value.count() > 1) constants.rows.push_back(std::move(row));
  }
  description.Add("arrays", std::move(all));
  size_t most = report.style().terminal ? kMostOnTerminal : SIZE_MAX;
  if (summary.graphs) most = kMostConstants;  // A graph's arrays are its constants.
  AppendRows(arrays, most, 0, report, table);
  AppendRows(constants, kMostConstants, 0, report, table);
  return table;
}

}  // namespace

Description DescribeSignature(const ModuleSummary& module, const Report& report) {
  constexpr size_t kMostOnTerminal = 20, kLabelCell = 3;
  Description description;
  if (module.devices != DeviceCounts()) {
    const std::string meshes =
        Join(module.meshes, "", [](const auto& mesh) { return Cat(", mesh ", mesh->ToString()); });
    description.Say(Cat("  ", Count(module.devices.partitions, "partition"), ", ",
                        Count(module.devices.replicas, "replica"), meshes));
  }
  const size_t most = report.style().terminal ? kMostOnTerminal : SIZE_MAX;
  Table table;
  AppendRows(SignatureTable(module.arguments, true), most, kLabelCell, report, table);
  AppendRows(SignatureTable(module.results, false), most, kLabelCell, report, table);
  description.AddTable("", std::move(table));
  return description;
}

Description DescribeFile(const Document& document, const FileSummary& summary,
                         const std::string& original, const Report& report) {
  Description description;
  description.Add("path", document.path)
      .Add("format", document.format)
      .Add("message", document.type ? Json(document.type->name) : Json())
      .Show(Cat(document.path, ": ", document.type ? document.type->name + ", " : "",
                document.format),
            Tone::kHeading);
  Table overview = AddOverview(document, summary, description);
  Table arrays = AddArrays(summary, report, description);
  Json::Array unread;
  for (const UnreadPart& part : document.unread) unread.emplace_back(part.name);
  if (!unread.empty()) description.Add("unread", std::move(unread));
  description.Add("duplicate_of", NullIfEmpty(original));
  if (!original.empty()) return description.Show(Cat("  duplicate of ", original), Tone::kCaution);
  description.AddTable("", std::move(overview));
  // A snapshot's arrays are its arguments and results already.
  if (summary.modules.size() == 1 && summary.arrays.empty())
    description.AddPart("", DescribeSignature(summary.modules.begin()->second, report));
  description.AddTable("", std::move(arrays));
  return description;
}

Description DescribeSingleUseFile(const Document& document) {
  constexpr size_t kMostLines = 20;
  const SingleUseFile& file = *document.single_use;
  std::vector<Description> lines;
  for (const std::string& line : file.summary) lines.emplace_back().Say(line);
  Description description;
  description.Add("path", document.path)
      .Add("format", document.format)
      .Add("message", Json())
      .Add("modules", Json::Array())
      .Add("arrays", Json::Array())
      .Add("duplicate_of", Json())
      .Add("description", file.description)
      .Add("command", file.command)
      .Add("summary", file.summary)
      .Show(Cat(document.path, ": ", file.description), Tone::kHeading)
      .AddList("", std::move(lines), kMostLines, 2);
  if (file.command != "info")
    description.Show(Cat("  try `xlatool ", file.command, " ", ShellQuote(document.path), "`"));
  return description;
}

}  // namespace xlatool
