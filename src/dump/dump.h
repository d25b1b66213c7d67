// A folder that XLA dumped into, as the list of its compilations.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/invariant.h"
#include "document/document.h"
#include "document/dump_names.h"
#include "document/format.h"

namespace xlatool {

struct Stage {
  // A name such as "before_optimizations", "0006.simplification.after_algsimp.before_dce" or
  // "cpu_after_optimizations". It is empty for a file on its own.
  std::string name;
  std::string path;             // The proto if there is one, else the text.
  std::string assignment_path;  // The buffer assignment as text, if there is one.
  // In a dump, the notes that reading one file on its own would give are left out.
  ReadOptions options = {.quiet = true};
  std::optional<Message> message;  // Set if it has been found already, as in a profile.

  Phase phase() const { return PhaseOf(name); }
  bool is_optimized() const { return phase() >= Phase::kBeforeAssignment; }
};

// One compilation, or a file on its own.
struct Program {
  std::vector<uint64_t> ids;  // A TPU's compiler gives the optimized module a second one.
  std::string name;
  std::string build;      // As in DumpFileName.
  std::string folder;     // Where its files are.
  std::string subfolder;  // The part of `folder` that is below the dump's own folder.
  std::optional<int64_t> time;
  // Programs with the same number come from one process, as far as their files tell.
  int64_t run = 0;
  std::vector<Stage> stages;  // In the compiler's order.
  // The `module.mlir` that comes before all the stages. It is used only if it is asked for.
  std::optional<Stage> stablehlo;
  std::vector<std::string> snapshots;  // In the order of their runs.
  std::string debug_options;

  bool is_lone_file() const { return ids.empty(); }
  uint64_t id() const {
    INVARIANT(!is_lone_file());
    return ids[0];
  }
  // If the program has no stages, these two return its first snapshot.
  Stage FirstStage() const;
  Stage LastStage() const;
  // Returns the stage of that name, where "_optimizations" may be left out, or else the last one
  // whose name contains `text`, which can be a pattern. A lone file matches any text.
  std::optional<Stage> FindStage(const std::string& text) const;
  std::vector<std::string> StageNames() const;

  // Returns the name without the settings that TensorFlow appends, which take a hundred characters.
  std::string ShortName() const { return name.substr(0, std::max<size_t>(name.find("__Xla"), 1)); }
  // Returns "jit_step (4)", or "host1/jit_step (4)" in a subfolder, or "" for a lone file.
  std::string Title() const;
  // Returns the title, or a lone file's path.
  std::string Name() const { return is_lone_file() ? FirstStage().path : Title(); }
};

// Returns the programs by folder, and then in the order of compilation. It is an error if there are
// none.
absl::StatusOr<std::vector<Program>> ListPrograms(const std::string& folder);

// Returns the programs whose name or id matches, or all for an empty pattern. It is an error if
// there are none.
absl::StatusOr<std::vector<Program>> MatchPrograms(std::vector<Program> programs,
                                                   const std::string& folder,
                                                   const std::string& pattern);

// Returns the program that a file is part of, if it lies in a dump.
std::optional<Program> ProgramOfFile(const std::string& path);

// Returns the error for a --stage that none of the programs has.
absl::Status NoSuchStage(const std::string& folder, const std::vector<Program>& programs,
                         const std::string& text);

// Opens a stage that must hold exactly one module.
absl::StatusOr<Document> OpenStage(const Stage& stage);
// Opens a stage that must hold at least one module. A log can hold several.
absl::StatusOr<Document> OpenModules(const Stage& stage);

}  // namespace xlatool
