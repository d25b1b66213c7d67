// `xlatool literal stats`.
#include "literal/stats.h"

#include <algorithm>
#include <set>

#include "cli/files.h"
#include "core/number_text.h"
#include "document/contents.h"
#include "document/dump.h"
#include "document/open.h"
#include "io/file.h"
#include "shape/text.h"

namespace xlatool {
namespace {

struct Measured {
  Part part;
  Stats stats;

  bool is_argument() const { return part.name.starts_with("arg.") || Contains(part.name, ".arg."); }
};

// "1 NaN at [1,7,3]"
std::string RegionText(const Region& region, std::string_view what, const Index& sizes) {
  if (region.count == 0) return "";
  const std::string count = Cat(Grouped(region.count), " ", what);
  if (sizes.empty()) return count;
  return Cat(count, region.count == 1 ? " " : ", ", region.Describe(sizes));
}

// Empty unless the document is a run with a NaN in it.
struct Origin {
  std::string key, sentence;
};

Origin FindOrigin(const Document& document, const std::vector<Measured>& arrays) {
  const auto names = [&](bool arguments, Region Stats::* region) {
    std::vector<std::string> found;
    for (const Measured& array : arrays) {
      if (array.is_argument() != arguments || (array.stats.*region).count == 0) continue;
      found.push_back(array.part.label.empty() ? array.part.name
                                               : Cat(array.part.label, " (", array.part.name, ")"));
    }
    return found.size() > 4
               ? Cat(Join(std::span(found).first(3), ", "), " and ", found.size() - 3, " more")
               : Join(found, ", ");
  };
  if (!document.type || !(document.type->Find("arguments") || document.type->Find("partitions") ||
                          document.type->Find("iterations")))
    return {};
  if (const std::string given = names(true, &Stats::nans); !given.empty())
    return {"argument", "NaNs came in through an argument: " + given};
  if (names(false, &Stats::nans).empty()) return {};
  const std::string infinite = names(true, &Stats::infinities);
  return {"inside", Cat("The NaNs were made inside the program: no argument holds one",
                        infinite.empty() ? "" : ", but there is an infinity in ", infinite)};
}

Json RowOf(const std::string& path, const Measured& array, const Origin& origin) {
  const auto& [part, stats] = array;
  const ElementType& type = part.value.type();
  const auto first = [](const Region& region) {
    return region.count > 0 ? Json(region.first) : Json();
  };
  const auto where = [&](const Region& region) {
    return region.count > 0 ? Json(region.Describe(array.part.value.sizes)) : Json();
  };
  Json row;
  row.Add("path", path)
      .Add("name", part.name)
      .Add("label", NullIfEmpty(part.label))
      .Add("shape", ShapeText(part.value.shape));
  row.Add("count", stats.count)
      .Add("nan", stats.nans.count)
      .Add("inf", stats.infinities.count)
      .Add("zeros", stats.zeros);
  row.Add("min", stats.finite ? ExactNumber(type, stats.finite->min) : Json())
      .Add("max", stats.finite ? ExactNumber(type, stats.finite->max) : Json());
  row.Add("mean", stats.finite ? Json(stats.finite->mean) : Json())
      .Add("std", stats.finite ? Json(stats.finite->deviation) : Json());
  row.Add("first_nan", first(stats.nans)).Add("first_inf", first(stats.infinities));
  return row.Add("nan_where", where(stats.nans))
      .Add("inf_where", where(stats.infinities))
      .Add("nan_origin", NullIfEmpty(origin.key));
}

void AddLine(const Measured& array, Table& table) {
  const auto& [part, stats] = array;
  const ElementType& type = part.value.type();
  const auto extreme = [&](long double value) {
    return type.is_integer() ? ExactNumber(type, value).ToString()
                             : DigitsText(static_cast<double>(value), 4);
  };
  std::vector<std::string> cells = {part.name, part.label, ShapeText(part.value.shape), "-", "-",
                                    "-",       "-",        Grouped(stats.zeros)};
  if (stats.finite) {
    cells[3] = extreme(stats.finite->min);
    cells[4] = extreme(stats.finite->max);
    cells[5] = DigitsText(stats.finite->mean, 4);
    cells[6] = DigitsText(stats.finite->deviation, 4);
  }
  const std::string nans = RegionText(stats.nans, "NaN", part.value.sizes),
                    infinities = RegionText(stats.infinities, "inf", part.value.sizes);
  cells.push_back(Cat(nans, nans.empty() || infinities.empty() ? "" : "; ", infinities));
  const Color without_nans = infinities.empty() ? Color::kNone : Color::kYellow;
  table.Add(std::move(cells), nans.empty() ? without_nans : Color::kRed);
}

absl::Status ReportFile(const std::string& path, const ReadOptions& options, bool titled,
                        bool check, Report& report) {
  ASSIGN_OR_RETURN(const Document document, OpenDocument(path, options));
  ASSIGN_OR_RETURN(std::vector<Part> parts, Arrays(document));
  if (parts.empty() && !titled) return Lacks(document, "arrays");
  std::vector<Measured> arrays;
  for (Part& part : parts) {
    ASSIGN_OR_RETURN(Stats stats, ComputeStats(part.value));
    if (check && stats.nans.count + stats.infinities.count > 0) report.FoundDifference();
    arrays.push_back({std::move(part), std::move(stats)});
  }
  const Origin origin = FindOrigin(document, arrays);
  Table table({"NAME", "LABEL", "SHAPE", ">MIN", ">MAX", ">MEAN", ">STD", ">ZEROS", "NOT FINITE"});
  table.SetOptional({"ZEROS", "STD"});
  table.SetCut("LABEL", Cut::kStart);
  table.SetCut("NOT FINITE", Cut::kEnd);
  for (const Measured& array : arrays) {
    report.Row(RowOf(document.path, array, origin));
    AddLine(array, table);
  }
  const char* const indent = titled ? "  " : "";
  if (titled) report.Line(Cat(document.path, arrays.empty() ? ": no arrays" : ":"), Color::kBold);
  report.Write(table, indent);
  if (!origin.key.empty()) report.Line(Cat(indent, origin.sentence, "."), Color::kBold);
  return absl::OkStatus();
}

bool NamesValues(std::string_view path) {
  std::string_view name = BaseName(path);
  ConsumeSuffix(name, ".gz");
  if (name.ends_with(".npy") || name.ends_with(".npz") || name.ends_with(".safetensors"))
    return true;
  const bool message = name.ends_with(".pb") || name.ends_with(".pbtxt");
  return (message && (Contains(name, "snapshot.") || Contains(name, "literal"))) ||
         name.ends_with("snapshot.txt");
}

// A dump's snapshots in the order of their runs, and then the folder's other arrays.
absl::StatusOr<std::vector<std::string>> FilesWithValues(const Contents& contents) {
  if (contents.document) return contents.Files();
  std::vector<std::string> paths;
  for (const Program& program : contents.programs.value_or(std::vector<Program>()))
    paths.insert(paths.end(), program.snapshots.begin(), program.snapshots.end());
  const std::set<std::string> snapshots(paths.begin(), paths.end());
  ASSIGN_OR_RETURN(const std::vector<std::string> files, contents.Files());
  std::ranges::copy_if(files, std::back_inserter(paths), [&](const std::string& path) {
    return NamesValues(path) && !snapshots.contains(path);
  });
  return paths;
}

absl::Status RunStats(const Arguments& args, Report& report) {
  ASSIGN_OR_RETURN(const ReadOptions options, ReadOptionsFrom(args));
  for (const std::string& input : args.All("FILE")) {
    ASSIGN_OR_RETURN(const std::vector<std::string> paths, FilesWithValues(ListContents(input)));
    if (paths.empty())
      report.Continue(Error(
          input,
          ": no snapshots or arrays here\nXLA writes snapshots under --xla_dump_hlo_snapshots"));
    for (const std::string& path : paths) {
      report.Continue(ReportFile(path, options, path != input || args.All("FILE").size() > 1,
                                 args.IsOn("check"), report));
    }
  }
  return absl::OkStatus();
}

const Registration<Command> kStats({
    .name = "literal stats",
    .summary = "Summarise each array, and find its NaNs and infinities",
    .examples = {"xlatool literal stats snapshot.pb", "xlatool literal stats /tmp/dump --check"},
    .parameters = {Positionals("FILE", "FILE, FILE:NAME or a dump folder"),
                   Flag("check", "Exit with 1 if there is a NaN or an infinity")},
    .reads_files = true,
    .details = "The minimum, maximum, mean and population standard deviation cover the finite "
               "values. Complex values count by magnitude.",
    .run = RunStats,
});

}  // namespace
}  // namespace xlatool
