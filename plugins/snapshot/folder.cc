#include "folder.h"

#include "core/log.h"
#include "document/binding.h"
#include "io/backup.h"
#include "io/file.h"
#include "shape/text.h"

namespace xlatool {
namespace {

bool IsArrayUnchanged(const std::string& path, const Manifest::Array& array) {
  const absl::StatusOr<Shape> shape = ParseShape(array.shape);
  if (!shape.ok()) return false;
  const absl::StatusOr<Literal> value =
      ArrayLoader({.quiet = true}).Load({path}, *shape, array.name);
  return value.ok() && HashOf(*value).value_or("") == array.hash;
}

// Returns the files that the manifest lists, each with whether it is unchanged since `unpack`.
std::map<std::string, bool> ListedFiles(const std::string& folder, const Manifest& manifest) {
  const auto has_hash = [&](const char* name, const std::string& hash) {
    return !hash.empty() && HashOfFile(JoinPath(folder, name)).value_or("") == hash;
  };
  std::map<std::string, bool> files = {
      {kModuleFile, has_hash(kModuleFile, manifest.module_hash)},
      {kModuleTextFile, has_hash(kModuleTextFile, manifest.module_text_hash)},
      {kSkeletonFile,
       manifest.skeleton_hash.empty() || has_hash(kSkeletonFile, manifest.skeleton_hash)},
  };
  for (const Manifest::Array& array : manifest.arrays)
    files[array.file] = IsArrayUnchanged(JoinPath(folder, array.file), array);
  return files;
}

bool IsArrayFileName(std::string_view file) {
  return file.ends_with(".npy") && (file.starts_with("arg.") || file.starts_with("result.") ||
                                    file.starts_with("partition."));
}

}  // namespace

absl::Status ClearFolder(const std::string& folder, const std::set<std::string>& wanted,
                         const std::string& input) {
  const absl::StatusOr<Manifest> manifest = ReadManifest(JoinPath(folder, kManifestFile));
  std::map<std::string, bool> is_unchanged;
  if (manifest.ok()) is_unchanged = ListedFiles(folder, *manifest);
  for (const std::string& name : wanted) is_unchanged.emplace(name, false);
  const auto remove = [&](const std::string& name, bool keep) {
    const std::string path = JoinPath(folder, name);
    if (!Exists(path) || IsDirectory(path) || IsSameFile(path, input)) return absl::OkStatus();
    if (keep) RETURN_IF_ERROR(KeepBackup(path));
    return RemoveFile(path);
  };
  is_unchanged.erase(kManifestFile);
  RETURN_IF_ERROR(remove(kManifestFile, !manifest.ok()));
  for (const auto& [name, unchanged] : is_unchanged) RETURN_IF_ERROR(remove(name, !unchanged));
  return absl::OkStatus();
}

absl::Status CheckNoOtherArrays(const std::string& folder, const std::set<std::string>& expected) {
  ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListFiles(folder));
  std::vector<std::string> others;
  for (const std::string& path : paths) {
    const std::string name(BaseName(path));
    if (IsArrayFileName(name) && !expected.contains(name)) others.push_back(name);
  }
  if (others.empty()) return absl::OkStatus();
  return Error(folder, ": is mixed: this snapshot has no place for ", FirstFew(others),
               "\nmove what is another snapshot's out of the folder");
}

absl::Status CheckSingleSnapshot(const std::string& folder, const Manifest& manifest) {
  std::set<std::string> listed;
  for (const Manifest::Array& array : manifest.arrays) listed.insert(array.file);
  absl::Status others = CheckNoOtherArrays(folder, listed);
  // A manifest without this hash is from an `unpack` that did not clear the folder first, so other
  // arrays only get a warning.
  if (manifest.skeleton_hash.empty()) {
    if (!others.ok()) Warn(others.message());
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const std::string hash, HashOfFile(JoinPath(folder, kSkeletonFile)));
  if (hash == manifest.skeleton_hash) return others;
  return Error(folder, ": is mixed: ", kSkeletonFile, " is not the one that ", kManifestFile,
               " was written with\nunpack the snapshot again");
}

}  // namespace xlatool
