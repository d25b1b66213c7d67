#include "document/result_names.h"

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "document/dump_names.h"
#include "io/file.h"

namespace xlatool {
namespace {

// The entry function comes first, after the locations of its arguments.
constexpr uint64_t kSignatureBytes = 16 * kMiB;

std::vector<std::string> NamesInSignature(std::string_view signature) {
  constexpr std::string_view kKey = "jax.result_info = \"";
  std::vector<std::string> names;
  for (size_t at = 0; (at = signature.find(kKey, at)) != std::string_view::npos;) {
    at += kKey.size();
    const std::string_view name = signature.substr(at, signature.find('"', at) - at);
    std::string& added = names.emplace_back(absl::StrReplaceAll(ToAbsl(name), {{"\\22", "\""}}));
    if (added == "result") added.clear();  // A lone result has no name of its own.
  }
  return names;
}

}  // namespace

std::vector<std::string> ResultNames(const std::string& path) {
  const std::optional<DumpFileName> file = ParseDumpFileName(BaseName(path));
  if (!file || !file->id) return {};
  const std::string folder = absl::StrFormat("module_%04d.%s", *file->id, file->module);
  const std::string mlir = JoinPath(JoinPath(DirectoryName(path), folder), "module.mlir");
  if (!Exists(mlir)) return {};
  const std::string head =
      OpenFile(mlir).value_or(Bytes()).Slice(0, kSignatureBytes).ReadAll().value_or("");
  const size_t start = head.find("func.func public @main(");
  if (start == std::string::npos) return {};
  return NamesInSignature(std::string_view(head).substr(start, LineEnd(head, start) - start));
}

void LabelResult(Part& result, const std::vector<std::string>& names) {
  if (result.value.shape.is_array() && names.size() == 1) result.label = names[0];
  if (names.size() == result.value.children.size()) result.element_labels = names;
}

void LabelResults(Document& document) {
  if (!document.type || document.type->name != "xla.HloSnapshot") return;
  using Parts = std::vector<Part>;
  document.parts =
      Lazy<Parts>([unlabelled = document.parts, path = document.path]() -> absl::StatusOr<Parts> {
        ASSIGN_OR_RETURN(const Parts* read, unlabelled.Get());
        Parts parts = *read;
        if (parts.empty() || parts.back().name != "result") return parts;
        LabelResult(parts.back(), ResultNames(path));
        return parts;
      });
}

}  // namespace xlatool
