// The `hlo` format.
#include "core/log.h"
#include "core/registry.h"
#include "document/format.h"
#include "hlo/ir/placeholders.h"
#include "hlo/text/printer.h"
#include "scrape.h"
#include "sentences.h"

namespace xlatool {
namespace {

Score ScoreHlo(const Input& input, const ReadOptions& options) {
  if (!input.is_text || Trim(input.head).empty() || options.type) return Score::kNo;
  const std::string_view head = input.head;
  const size_t first = Scanner(head).Offset(), header = FindHeader(head, 0);
  if (header == first) return Score::kStrong;
  // A header inside a quoted string may just be a field of some message.
  if (header != std::string_view::npos)
    return Contains(LineFrom(head, header), "\\n") ? Score::kPossible : Score::kStrong;
  constexpr size_t kBodySearch = 16 * kKiB;
  if (Contains(head, "=") && FindBody(head.substr(0, kBodySearch), 0) != std::string_view::npos)
    return Score::kStrong;
  if (AtUnnamedInstruction(Scanner(head))) return Score::kStrong;
  if (FindQuotedInstruction(head, 0)) return Score::kPossible;
  // A long log may have its module beyond the head.
  return input.text.size() > head.size() ? Score::kLastResort : Score::kNo;
}

void NoteElidedConstants(const std::string& file, const std::vector<Module>& modules) {
  std::vector<std::string_view> names;
  for (const Module& module : modules) {
    for (const std::string_view name : ElidedConstants(module)) names.push_back(name);
  }
  if (!names.empty())
    Note(file, ": no data for ", Count(static_cast<int64_t>(names.size()), "constant"),
         " written as {...}: ", FirstFew(names));
}

// Returns a note that says what the modules lack, or "" if they are complete.
std::string ExcerptNote(const std::vector<Module>& modules) {
  std::vector<std::string> missing;
  for (const Module& module : modules) {
    if (std::string text = DescribeMissingParts(module); !text.empty())
      missing.push_back(std::move(text));
  }
  if (missing.empty()) return "";
  return Cat(
      "this is an excerpt, which lacks ", missing[0],
      missing.size() > 1 ? Cat(", and there are ", missing.size() - 1, " more like it") : "");
}

absl::StatusOr<Document> ReadHlo(const Input& input, const ReadOptions& options) {
  const std::string& file = input.text.name();
  ParseLog log;
  ASSIGN_OR_RETURN(std::vector<Module> modules, ScrapeModules(input.text, options.allow_loss, log));
  if (modules.empty())
    return input.text.ErrorAtText(0, "there is no HLO here, nor anything else that xlatool knows");
  std::vector<std::string> notes;
  if (std::string note = ExcerptNote(modules); !note.empty()) notes.push_back(std::move(note));
  if (!options.quiet) notes.insert(notes.end(), log.repairs.begin(), log.repairs.end());
  if (!notes.empty()) Note(file, ": ", Join(notes, "; "));
  if (options.quiet) return Document{.modules = Lazy(std::move(modules))};
  for (const std::string& unknown : log.unknown)
    Warn(file, ": kept as written, though unknown: ", unknown);
  NoteElidedConstants(file, modules);
  return Document{.modules = Lazy(std::move(modules))};
}

absl::Status WriteHlo(const Document& document, const WriteOptions& options, Sink& out) {
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  if (modules->empty()) return OnlyModule(document).status();
  if (modules->size() > 1)
    Note(document.path, ": writing all ", modules->size(), " modules; FILE:module.N picks one");
  HloStyle style = HloStyle::kDefault;
  if (options.style == "short") style = HloStyle::kShort;
  if (options.style == "canonical") style = HloStyle::kCanonical;
  for (const Module& module : *modules) {
    ASSIGN_OR_RETURN(const auto unprinted,
                     In(document.path, PrintModule(module, {style, options.metadata}, out)));
    if (!unprinted.empty()) Note(document.path, ": HLO text does not show ", Join(unprinted, ", "));
  }
  return absl::OkStatus();
}

const Registration<Format> kHlo({
    .name = "hlo",
    .summary = "HLO text, also within a log or a quoted string",
    .extensions = {".hlo", ".txt"},
    .score = ScoreHlo,
    .read = ReadHlo,
    .write = WriteHlo,
});

}  // namespace
}  // namespace xlatool
