#include "programs.h"

#include <algorithm>

#include "core/registry.h"
#include "document/dump.h"
#include "hlo/fingerprint.h"

namespace xlatool {
namespace {

// The part of `text` around where it first differs from `other`.
std::string Excerpt(const std::string& text, const std::string& other,
                    const CompareOptions& options) {
  constexpr size_t kShown = 110, kLead = 40;
  if (options.most_lines == SIZE_MAX || text.size() <= kShown) return text;
  const size_t differs =
      other.empty() ? 0
                    : std::mismatch(text.begin(), text.end(), other.begin(), other.end()).first -
                          text.begin();
  const size_t start = differs < kShown - kLead ? 0 : differs - kLead;
  return Cat(start > 0 ? "..." : "", text.substr(start, kShown),
             start + kShown < text.size() ? "..." : "");
}

absl::Status DiffPair(const Document& a, const Document& b, const CompareOptions& options,
                      Comparison& result) {
  ASSIGN_OR_RETURN(const Module* left, OnlyModule(a));
  ASSIGN_OR_RETURN(const Module* right, OnlyModule(b));
  ASSIGN_OR_RETURN(const ProgramDiff diff, DiffPrograms(*left, *right));
  const auto config = [](const Module& m) {
    return Join(m.header_attributes, ", ",
                [](const HeaderAttribute& h) { return Cat(h.name, "=", h.value); });
  };
  if (left->from_text && right->from_text && config(*left) != config(*right)) {
    result.lines.push_back(
        {Cat("not counted, as protos lack them: {", config(*left), "} vs {", config(*right), "}"),
         Color::kDim});
  }
  if (diff.changes.empty()) return absl::OkStatus();
  for (const ProgramChange& change : diff.changes) result.changes.push_back(ChangeJson(change));
  if (!diff.opcode_deltas.empty()) result.lines.push_back({"opcodes: " + OpcodeDeltaText(diff)});
  ASSIGN_OR_RETURN(MemoryProfile before, ProfileDocument(a));
  ASSIGN_OR_RETURN(MemoryProfile after, ProfileDocument(b));
  if (before.is_estimate != after.is_estimate)
    (before.is_estimate ? after : before) =
        ProfileMemory(before.is_estimate ? *right : *left, nullptr);
  Json memory = AddMemoryDeltas(before, after, "", result);
  if (result.extra.empty())
    result.extra = {{"opcodes", OpcodeDeltaJson(diff)}, {"memory", std::move(memory)}};
  AddChangeLines(diff, options, "", result);
  return absl::OkStatus();
}

absl::Status DiffModules(const Document& a, const Document& b, const CompareOptions& options,
                         Comparison& result) {
  ASSIGN_OR_RETURN(const std::vector<Module>* left, a.modules.Get());
  ASSIGN_OR_RETURN(const std::vector<Module>* right, b.modules.Get());
  if (left->size() == 1 && right->size() == 1) return DiffPair(a, b, options, result);
  for (size_t i = 0; i < std::max(left->size(), right->size()); ++i) {
    const std::string name = Cat("module.", i);
    if (i < left->size() && i < right->size()) {
      ASSIGN_OR_RETURN(const Document first, Select(a, name));
      ASSIGN_OR_RETURN(const Document second, Select(b, name));
      result.lines.push_back({name + ":", Color::kBold});
      RETURN_IF_ERROR(DiffPair(first, second, options, result));
      continue;
    }
    const bool in_a = i < left->size();
    const std::string& module = (in_a ? *left : *right)[i].name;
    result.changes.push_back(
        ChangeJson({"module", "", module, "", in_a ? module : "", in_a ? "" : module}));
    result.lines.push_back(
        {Cat("the module ", module, " is only in ", in_a ? a.path : b.path), Color::kYellow});
  }
  return absl::OkStatus();
}

absl::Status HashModules(const Document& document, Hasher& hasher) {
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  for (const Module& module : *modules) {
    ASSIGN_OR_RETURN(const Fingerprint fingerprint, In(document.path, TakeFingerprint(module)));
    hasher.AddHash(fingerprint.whole);
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> HasModules(const Document& document) {
  ASSIGN_OR_RETURN(const std::vector<Module>* modules, document.modules.Get());
  return !modules->empty();
}

const Registration<Comparer> kPrograms({"programs", "HLO modules, by their structure", HasModules,
                                        DiffModules, HashModules});

}  // namespace

Json ChangeJson(const ProgramChange& change) {
  Json json;
  json.Add("kind", change.kind)
      .Add("computation", NullIfEmpty(change.computation))
      .Add("name", NullIfEmpty(change.name));
  return json.Add("source", NullIfEmpty(change.source))
      .Add("a", NullIfEmpty(change.a))
      .Add("b", NullIfEmpty(change.b));
}

std::string OpcodeDeltaText(const ProgramDiff& diff) {
  return Join(diff.opcode_deltas, ", ", [](const auto& entry) {
    return Cat(entry.second > 0 ? "+" : "", entry.second, " ", entry.first);
  });
}

Json OpcodeDeltaJson(const ProgramDiff& diff) {
  return Json::Object(diff.opcode_deltas.begin(), diff.opcode_deltas.end());
}

Json AddMemoryDeltas(const MemoryProfile& a, const MemoryProfile& b, const std::string& indent,
                     Comparison& result) {
  Json deltas =
      Json().Add("basis", a.is_estimate || b.is_estimate ? "estimate" : "buffer-assignment");
  std::vector<std::string> texts;
  const auto add = [&](const char* key, const char* word, int64_t MemoryProfile::* size) {
    deltas.Add(key, b.*size - a.*size);
    if (a.*size != b.*size)
      texts.push_back(Cat(word, " ", b.*size > a.*size ? "+" : "", HumanBytes(b.*size - a.*size)));
  };
  add("argument_bytes", "arguments", &MemoryProfile::argument_bytes);
  add("output_bytes", "outputs", &MemoryProfile::output_bytes);
  add("temp_bytes", "temporaries", &MemoryProfile::temp_bytes);
  add("alias_bytes", "aliased", &MemoryProfile::alias_bytes);
  add("peak_bytes", "peak", &MemoryProfile::peak_bytes);
  result.lines.push_back(
      {Cat(indent, a.is_estimate || b.is_estimate ? "memory (estimate): " : "memory: ",
           texts.empty() ? "the same" : Join(texts, ", "))});
  return deltas;
}

void AddChangeLines(const ProgramDiff& diff, const CompareOptions& options,
                    const std::string& indent, Comparison& result) {
  std::vector<std::string> sources;  // In the order of their first change.
  std::map<std::string, std::vector<const ProgramChange*>> groups;
  for (const ProgramChange& change : diff.changes) {
    if (!groups.contains(change.source)) sources.push_back(change.source);
    groups[change.source].push_back(&change);
  }
  const size_t first_line = result.lines.size(),
               per_group =
                   std::max<size_t>(options.most_lines / 2 / std::max<size_t>(groups.size(), 1), 3);
  size_t shown = 0;
  for (const std::string& source : sources) {
    const std::vector<const ProgramChange*>& group = groups[source];
    if (result.lines.size() - first_line >= options.most_lines) break;
    result.lines.push_back({Cat(indent, source.empty() ? "(no source)" : source, ": ",
                                Count(static_cast<int64_t>(group.size()), "change")),
                            Color::kBold});
    for (const ProgramChange* change : std::span(group).first(std::min(group.size(), per_group))) {
      const std::string name =
          change->kind == "header" ? ""
          : change->name.empty()   ? Cat(change->computation, ": ")
                                 : Cat(change->kind == "root" ? "ROOT " : "", change->name, " = ");
      if (!change->a.empty())
        result.lines.push_back(
            {Cat(indent, "  - ", name, Excerpt(change->a, change->b, options)), Color::kRed});
      if (!change->b.empty())
        result.lines.push_back(
            {Cat(indent, "  + ", name, Excerpt(change->b, change->a, options)), Color::kGreen});
      ++shown;
    }
  }
  if (shown < diff.changes.size())
    result.lines.push_back(
        {Cat(indent, "and ", diff.changes.size() - shown, " more; --full shows them"),
         Color::kDim});
}

}  // namespace xlatool
