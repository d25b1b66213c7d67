#include "document/profiles.h"

#include <set>

#include "core/log.h"
#include "document/messages.h"
#include "io/file.h"
#include "io/gzip.h"
#include "profile/xspace.h"

namespace xlatool {
namespace {

bool IsNamedAsProfile(std::string_view path) {
  return path.ends_with(".xplane.pb") || path.ends_with(".xplane.pb.gz");
}

bool HasHeadOfProfile(const Bytes& bytes) { return StartsAsProfile(bytes.Head(kKiB)); }

// Nothing is taken from a pipe, and no file is decompressed just to see what it is.
bool IsProfile(const std::string& path) {
  if (path.ends_with(".gz")) return IsNamedAsProfile(path);
  return HasHeadOfProfile(OpenRegularFile(path).value_or(Bytes())) ||
         (IsNamedAsProfile(path) && Exists(path));
}

Message HloProtoOf(const HeldProgram& program) {
  return {FindType("xla.HloProto").value_or(nullptr), program.proto};
}

}  // namespace

std::vector<std::string> FindProfiles(const std::string& path) {
  if (!IsDirectory(path)) return IsProfile(path) ? std::vector{path} : std::vector<std::string>();
  // Sessions are folders that are named after their times.
  std::vector<std::string> newest;
  int64_t sessions = 0;
  for (const std::string& subfolder : ListSubfolders(path)) {
    const std::string folder = subfolder.empty() ? path : JoinPath(path, subfolder);
    std::vector<std::string> files = ListFiles(folder).value_or(std::vector<std::string>());
    std::erase_if(files, std::not_fn(IsNamedAsProfile));
    if (files.empty()) continue;
    newest = std::move(files);
    ++sessions;
  }
  if (sessions > 1)
    Note(path, ": of its ", sessions,
         " profiles, the last by name is read: ", DirectoryName(newest[0]));
  return newest;
}

absl::StatusOr<std::vector<Bytes>> OpenProfiles(const std::vector<std::string>& paths) {
  std::vector<Bytes> files;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const Bytes file, OpenFile(path));
    ASSIGN_OR_RETURN(files.emplace_back(), GunzipIfCompressed(file));
    if (!HasHeadOfProfile(files.back()))
      return Error(file.name(), ": this is no profile\njax.profiler.trace(DIR) writes one, as ",
                   "DIR/plugins/profile/TIME/HOST.xplane.pb");
  }
  return files;
}

absl::StatusOr<std::vector<Program>> ProgramsOfProfiles(const std::vector<std::string>& paths) {
  ASSIGN_OR_RETURN(const std::vector<Bytes> files, OpenProfiles(paths));
  std::vector<Program> programs;
  std::set<std::pair<std::string, uint64_t>> listed;
  for (size_t host = 0; host < files.size(); ++host) {
    ASSIGN_OR_RETURN(const std::vector<HeldProgram> held, HeldPrograms(files[host]));
    for (size_t i = 0; i < held.size(); ++i) {
      if (!listed.emplace(held[i].name.name, held[i].name.id).second) continue;
      programs.push_back({.ids = {static_cast<int64_t>(held[i].name.id)},
                          .name = held[i].name.name,
                          .folder = paths[host],
                          .run = static_cast<int64_t>(host),
                          .stages = {{.name = "after_optimizations",
                                      .path = Cat(paths[host], ":module.", i),
                                      .message = HloProtoOf(held[i])}}});
    }
  }
  if (programs.empty())
    return Error(paths[0], ": this profile holds no programs\n",
                 "the profiler leaves them out if its option enable_hlo_proto is off");
  return programs;
}

absl::StatusOr<Document> DocumentOfProfile(const Bytes& profile) {
  ASSIGN_OR_RETURN(const std::vector<HeldProgram> held, HeldPrograms(profile));
  Document document{.is_profile = true};
  for (const HeldProgram& program : held) document.module_messages.push_back(HloProtoOf(program));
  using Modules = std::vector<Module>;
  document.modules =
      Lazy<Modules>([messages = document.module_messages]() -> absl::StatusOr<Modules> {
        Modules modules;
        for (const Message& message : messages) {
          Document own = DocumentOf(message);
          own.path = message.bytes.name();
          ASSIGN_OR_RETURN(const Module* module, OnlyModule(own));
          modules.push_back(*module);
        }
        return modules;
      });
  return document;
}

}  // namespace xlatool
