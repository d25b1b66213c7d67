#include "page.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "assets.h"
#include "cli/clashes.h"
#include "cli/fit.h"
#include "cli/nan_trace.h"
#include "cli/program_changes.h"
#include "cli/step_time.h"
#include "io/gzip.h"
#include "parts.h"
#include "report/html.h"
#include "version.h"

namespace xlatool {
namespace {

// The browser then refuses every request, whatever a name in the page may say.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'";

// The words that other commands print, as templates that the script puts in their places.
class Fragments {
 public:
  explicit Fragments(bool is_full) : is_full_(is_full) {}

  void Add(std::string_view id, absl::FunctionRef<void(Report&)> write) {
    StringSink text, html;
    Report report(text, {.full = is_full_}, {.html = &html});
    write(report);
    const std::string pieces = html.Take().substr(HtmlOpening().size());
    if (!pieces.empty()) Append(html_, "<template id=\"", id, "\">", pieces, "</template>\n");
  }

  void Describe(std::string_view id, absl::FunctionRef<void(Description&)> describe) {
    Description description;
    describe(description);
    Add(id, [&](Report& report) { report.Write(description); });
  }

  const std::string& html() const { return html_; }

 private:
  bool is_full_;
  std::string html_;
};

void WriteChangedInstructions(const Change& change, Report& report) {
  const Comparison& comparison = change.comparison;
  Description out;
  for (const Difference& difference : comparison.differences) {
    if (const auto* program = std::get_if<ProgramDifference>(&difference)) {
      if (program->in_dumps)
        out.Say(Cat("From ", program->a_title, " to ", program->b_title, ", at the stage ",
                    program->in_dumps->stage, "."));
      out.Say(ChangeSummary(program->diff, ": "))
          .AddPart("", DescribeChanges(program->diff, report.style().full));
    } else if (const auto* option = std::get_if<DebugOptionDifference>(&difference)) {
      out.Show(Cat("compiler option ", option->is_in_a ? "- " : "+ ", option->line),
               option->is_in_a ? Tone::kBad : Tone::kGood);
    } else if (const auto* unpaired = std::get_if<UnpairedProgram>(&difference)) {
      out.Caveat(Cat(InputName(change.earlier_path), " has no program like ", unpaired->title));
    }
  }
  report.Write(out);
  for (const Gap& gap : comparison.caveats.gaps) report.Add({gap.kind, gap.what});
  report.Conclude({.has_finding = !comparison.differences.empty(),
                   .all_clear = "The two programs do not differ.",
                   .partly_clear = "What was looked at does not differ."});
}

std::string FragmentsOf(const Survey& survey, bool is_full) {
  Fragments fragments(is_full);
  if (survey.subject)
    fragments.Describe("fit", [&](Description& out) {
      DescribeLikely(survey.subject->memory.likely, out);
      DescribeFit(survey.subject->memory.fit, out);
    });
  if (const std::optional<CostAnswer>& cost = survey.cost; cost && cost->step && cost->chip)
    fragments.Describe("least-time",
                       [&](Description& out) { DescribeStepTime(*cost->step, *cost->chip, out); });
  if (survey.sharding)
    fragments.Describe("clashes",
                       [&](Description& out) { DescribeClashes(*survey.sharding, out); });
  if (const std::optional<TracedRuns>& traced = survey.traced)
    fragments.Add("nan-trace",
                  [&](Report& report) { WriteFirstNan(traced->found, traced->runs, report); });
  if (survey.change)
    fragments.Add("changed-instructions",
                  [&](Report& report) { WriteChangedInstructions(*survey.change, report); });
  return fragments.html();
}

Page::Source SourceOf(const NamedFile& named, const Survey& survey, SourceFolders& folders,
                      const FrameChoice& frame) {
  const bool is_library = frame.IsLibrary(named.path);
  if (survey.subject) {
    const Module& module = survey.subject->module();
    if (module.text_is_source && named.path == module.text.name())
      return {InputName(named.short_path), ModuleAsSource(module), false};
  }
  if (is_library && !frame.is_innermost)
    return {named.short_path, {.absence = "belongs to a library"}, true};
  std::vector<SourceMark> marks = named.marks;
  for (const Sources* sources : survey.AllSources())
    std::ranges::move(MarksIn(*sources, named.path), back_inserter(marks));
  return {named.short_path, folders.Read(named.path, marks), is_library};
}

// Text that is not UTF-8 is left for the browser to decode, since a static binary has no iconv.
Json SourceJson(const Page::Source& source) {
  const SourceFile& file = source.file;
  const bool is_utf8 = file.encoding == "utf-8";
  return Json()
      .Add("name", source.name)
      .Add("absence", file.absence)
      .Add("hasChanged", file.has_changed)
      .Add("isModule", file.is_module)
      .Add("isPython", file.is_python)
      .Add("editedLines", std::vector(file.edited_lines.begin(), file.edited_lines.end()))
      .Add("encoding", is_utf8 ? Json() : Json(file.encoding))
      .Add("text", is_utf8 ? file.text : absl::Base64Escape(file.text));
}

// As Base64, no text of the user's can end the element that holds it.
absl::StatusOr<std::string> Packed(const Json& data) {
  auto bytes = std::make_unique<StringSink>();
  StringSink& compressed = *bytes;
  const std::unique_ptr<Sink> gzip = GzipSink(std::move(bytes));
  gzip->Write(data.ToString());
  RETURN_IF_ERROR(gzip->Finish());
  return absl::Base64Escape(compressed.Take());
}

}  // namespace

absl::StatusOr<Page> PageOf(const Survey& survey, SourceFolders folders, const FrameChoice& frame,
                            bool is_full) {
  Ledger ledger;
  Json data;
  data.Add("version", XLATOOL_VERSION);
  data.Add("summary", PageSummary(survey));
  data.Add("entries", PageEntries(survey, ledger));
  data.Add("memory", MemoryPicture(survey, ledger));
  data.Add("findings", PageFindings(survey, ledger));
  data.Add("nan", PageNan(survey, ledger));
  data.Add("roofline", RooflinePicture(survey, ledger));
  data.Add("mesh", MeshPicture(survey));
  data.Add("steps", StepsPicture(survey));
  data.Add("change", ChangePicture(survey));

  Page page;
  Json::Array files;
  for (const NamedFile& named : ledger.files())
    files.push_back(SourceJson(page.sources.emplace_back(SourceOf(named, survey, folders, frame))));
  data.Add("files", std::move(files));
  std::move(ledger).MoveInto(data);
  ASSIGN_OR_RETURN(const std::string packed, Packed(data));
  page.html =
      Cat("<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n",
          "<meta http-equiv=\"Content-Security-Policy\" content=\"", kContentPolicy, "\">\n",
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
          "<link rel=\"icon\" href=\"data:,\">\n<title>", XmlEscaped(survey.title),
          " - xlatool</title>\n<style>", kPageStyle, "</style>\n<body>\n",
          "<p id=\"unopened\">This page needs JavaScript, and a browser from 2024 or later.</p>\n",
          FragmentsOf(survey, is_full), "<script id=\"data\" type=\"application/gzip\">", packed,
          "</script>\n<script>", kPageScript, "</script>\n</html>\n");
  return page;
}

}  // namespace xlatool
