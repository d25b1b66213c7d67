#include "dump/profiles.h"

#include <set>

#include "core/log.h"
#include "document/messages.h"
#include "io/archive.h"
#include "io/compression.h"
#include "io/file.h"
#include "profile/trace_json.h"
#include "profile/xspace.h"

namespace xlatool {
namespace {

bool HasHeadOfProfile(const Bytes& bytes) { return StartsAsProfile(bytes.Head(kKiB)); }

// This reads nothing from a pipe, and inflates only the start of a compressed file.
bool IsProfile(const std::string& path) {
  std::string_view name = path;
  ConsumeCompressionSuffix(name);
  if (name.ends_with(".xplane.pb")) return Exists(path);
  const Bytes file = OpenRegularFile(path).value_or(Bytes());
  return StartsAsProfile(DecompressedHead(file, kKiB));
}

bool IsTraceJson(const std::string& path) {
  return StartsAsTraceJson(DecompressedHead(OpenRegularFile(path).value_or(Bytes()), kKiB));
}

// The profiler writes the same events in up to three formats. This returns the files of the most
// detailed one.
std::vector<std::string> ProfilesAmong(const std::vector<std::string>& files) {
  std::vector<std::string> xspaces, traces, for_perfetto;
  for (const std::string& file : files) {
    if (IsSystemExtra(BaseName(file))) continue;
    if (IsProfile(file)) {
      xspaces.push_back(file);
    } else if (Contains(BaseName(file), "trace") && IsTraceJson(file)) {
      (BaseName(file).starts_with("perfetto_trace") ? for_perfetto : traces).push_back(file);
    }
  }
  if (!xspaces.empty()) return xspaces;
  return traces.empty() ? for_perfetto : traces;
}

// A session's folder is named after its time, as in 2026_01_31_23_59_59.
std::string TimeOfSession(const std::string& folder) {
  const std::string_view name = BaseName(folder);
  const bool is_time = name.find_first_not_of("0123456789_") == std::string_view::npos;
  return std::string(is_time ? name : "");
}

// Returns the one of `files` that has the same bytes as `file`, or null.
absl::StatusOr<const Bytes*> CopyAmong(const std::vector<Bytes>& files, const Bytes& file) {
  for (const Bytes& other : files) {
    ASSIGN_OR_RETURN(const bool is_copy, HaveSameBytes(file, other));
    if (is_copy) return &other;
  }
  return nullptr;
}

Message HloProtoOf(const HeldProgram& program) {
  return {FindType("xla.HloProto").value_or(nullptr), program.proto};
}

}  // namespace

std::vector<std::string> FindProfiles(const std::string& path) {
  if (!IsDirectory(path))
    return IsProfile(path) || IsTraceJson(path) ? std::vector{path} : std::vector<std::string>();
  std::vector<std::string> newest;
  std::string newest_time;
  int64_t sessions = 0;
  for (const std::string& subfolder : ListSubfolders(path)) {
    const std::string folder = subfolder.empty() ? path : JoinPath(path, subfolder);
    std::vector<std::string> files =
        ProfilesAmong(ListFiles(folder).value_or(std::vector<std::string>()));
    if (files.empty()) continue;
    ++sessions;
    if (TimeOfSession(folder) < newest_time) continue;
    newest_time = TimeOfSession(folder);
    newest = std::move(files);
  }
  if (sessions > 1)
    Note(path, ": of its ", sessions, " profiles, the ",
         newest_time.empty() ? "last by name" : "newest", " is read: ", DirectoryName(newest[0]));
  return newest;
}

absl::StatusOr<std::vector<Bytes>> OpenProfiles(const std::vector<std::string>& paths) {
  std::vector<Bytes> files;
  for (const std::string& path : paths) {
    ASSIGN_OR_RETURN(const Bytes stored, OpenFile(path));
    ASSIGN_OR_RETURN(Bytes file, Decompressed(stored));
    if (StartsAsTraceJson(file.Head(kKiB))) {
      ASSIGN_OR_RETURN(file, XspaceOfTraceJson(file));
    } else if (!HasHeadOfProfile(file)) {
      return Error(stored.name(), ": this is no profile\njax.profiler.trace(DIR) writes one, as ",
                   "DIR/plugins/profile/TIME/HOST.xplane.pb");
    }
    ASSIGN_OR_RETURN(const Bytes* const original, CopyAmong(files, file));
    if (original) {
      Note(file.name(), ": this is the same profile as ", original->name(), ", and counts once");
    } else {
      files.push_back(file);
    }
  }
  return files;
}

absl::StatusOr<std::vector<Program>> ProgramsOfProfiles(const std::vector<std::string>& paths) {
  if (std::ranges::all_of(paths, IsTraceJson))
    return Error(paths[0], ": this profile holds no programs\n",
                 "`xlatool profile` shows its times; the .xplane.pb that was beside it has more");
  ASSIGN_OR_RETURN(const std::vector<Bytes> files, OpenProfiles(paths));
  std::vector<Program> programs;
  std::set<std::tuple<std::string, uint64_t, std::string>> listed;
  for (size_t host = 0; host < files.size(); ++host) {
    ASSIGN_OR_RETURN(const std::vector<HeldProgram> held, HeldPrograms(files[host]));
    for (size_t i = 0; i < held.size(); ++i) {
      if (!listed.emplace(held[i].name.name, held[i].name.id, held[i].process).second) continue;
      programs.push_back({.ids = {held[i].name.id},
                          .name = held[i].name.name,
                          .folder = files[host].name(),
                          .run = static_cast<int64_t>(host),
                          .stages = {{.name = "after_optimizations",
                                      .path = Cat(files[host].name(), ":module.", i),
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
