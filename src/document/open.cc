#include "document/open.h"

#include "core/log.h"
#include "core/registry.h"
#include "io/file.h"
#include "io/gzip.h"
#include "io/text.h"

namespace xlatool {
namespace {

constexpr uint64_t kHeadBytes = 256 * kKiB;

struct Choice {
  Score score = Score::kNo;
  std::vector<const Format*> formats;
};

Choice Choose(const Input& input, const ReadOptions& options) {
  Choice choice;
  for (const Format& format : Registry<Format>::All()) {
    const Score score = format.score ? format.score(input, options) : Score::kNo;
    if (score == Score::kNo || score < choice.score) continue;
    if (score > choice.score) choice = {score, {}};
    choice.formats.push_back(&format);
  }
  return choice;
}

// Looks below a title, a shell prompt or a Markdown fence for content that some format knows.
Choice ChooseBelowTitle(Input& input, const ReadOptions& options) {
  constexpr int kMostLines = 20;
  Input rest = input;
  for (int lines = 1; lines <= kMostLines && Contains(rest.head, "\n"); ++lines) {
    const size_t length = rest.head.find('\n') + 1;
    const bool fence = rest.head.starts_with("```");
    rest.head.erase(0, length);
    rest.text = rest.text.Slice(length);
    if (fence) {
      const uint64_t tail = rest.text.size() - std::min(rest.text.size(), 4 * kKiB);
      const size_t close = rest.text.Slice(tail).ReadAll().value_or("").rfind("\n```");
      if (close != std::string::npos) rest.text = rest.text.Slice(0, tail + close + 1);
    }
    Choice choice = Choose(rest, options);
    if (choice.score < Score::kLikely) continue;
    Note(input.bytes.name(), ": skipped ", Count(lines, "line"), " above the content");
    input = std::move(rest);
    return choice;
  }
  return {};
}

absl::StatusOr<const Format*> FindFormat(Input& input, const ReadOptions& options) {
  const std::string& name = input.bytes.name();
  if (!options.format.empty()) {
    ASSIGN_OR_RETURN(const Format* format, Registry<Format>::Get(options.format, "format"));
    if (!format->read) return Error("the format ", format->name, " can only be written");
    if (input.is_text && !format->binary && format->score(input, options) < Score::kPossible)
      ChooseBelowTitle(input, options);
    return format;
  }
  Choice choice = Choose(input, options);
  if (input.is_text && choice.score < Score::kPossible) {
    if (Choice below = ChooseBelowTitle(input, options); !below.formats.empty())
      choice = std::move(below);
  }
  if (choice.formats.size() == 1) return choice.formats[0];
  if (input.is_text && Trim(input.head).empty()) return Error(name, ": the file is empty");
  if (choice.formats.empty()) {
    const std::string_view cause =
        "not in a format that xlatool knows\n`xlatool plugins` lists them; --from FORMAT picks one";
    return input.is_text ? input.text.ErrorAtText(0, cause) : input.bytes.ErrorAtByte(0, cause);
  }
  return Error(name, ": could be ",
               Join(choice.formats, " or ", [](const Format* format) { return format->name; }),
               "\nsay which with --from");
}

std::optional<std::string> SavedModelFile(const std::string& directory) {
  for (const char* name : {"saved_model.pb", "saved_model.pbtxt"}) {
    if (Exists(JoinPath(directory, name))) return JoinPath(directory, name);
  }
  return std::nullopt;
}

}  // namespace

FileAndPart SplitPart(const std::string& argument) {
  if (Exists(argument)) return {argument, std::nullopt};
  for (size_t colon = argument.rfind(':'); colon != std::string::npos && colon > 0;
       colon = argument.rfind(':', colon - 1)) {
    const std::string file = argument.substr(0, colon);
    if (file == "-" || Exists(file)) return {file, argument.substr(colon + 1)};
  }
  return {argument, std::nullopt};
}

bool IsDumpFolder(const std::string& path) { return IsDirectory(path) && !SavedModelFile(path); }

absl::StatusOr<Document> ReadDocument(const Bytes& bytes, const ReadOptions& options) {
  Input input{bytes};
  if (IsGzip(bytes)) {
    ASSIGN_OR_RETURN(input.bytes, Gunzip(bytes));
  }
  ASSIGN_OR_RETURN(const std::optional<Bytes> text, DecodeText(input.bytes));
  input.is_text = text.has_value();
  input.text = text.value_or(input.bytes);
  ASSIGN_OR_RETURN(input.head, input.text.Slice(0, input.is_text ? kHeadBytes : kKiB).ReadAll());
  ASSIGN_OR_RETURN(const Format* format, FindFormat(input, options));
  ASSIGN_OR_RETURN(Document document, format->read(input, options));
  document.path = bytes.name();
  document.format = format->name;
  Detail(document.path, ": read as ", format->name,
         document.type ? Cat(", ", document.type->name) : "");
  return document;
}

absl::StatusOr<Document> OpenDocument(const std::string& argument, const ReadOptions& options) {
  FileAndPart target = SplitPart(argument);
  if (IsDumpFolder(target.file)) return Error(target.file, ": is a folder; name one file in it");
  if (IsDirectory(target.file)) target.file = SavedModelFile(target.file).value_or("");
  ASSIGN_OR_RETURN(const Bytes bytes, OpenFile(target.file));
  ASSIGN_OR_RETURN(Document document, ReadDocument(bytes, options));
  return target.part ? Select(document, *target.part) : document;
}

}  // namespace xlatool
