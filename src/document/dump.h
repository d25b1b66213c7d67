// A folder that XLA dumped into, by the names of its files.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/document.h"
#include "memory/profile.h"

namespace xlatool {

struct DumpStage {
  // "before_optimizations", "0006.simplification.after_algsimp.before_dce",
  // "cpu_after_optimizations"
  std::string name;
  std::string path;             // The proto if there is one, else the text.
  std::string assignment_path;  // The buffer assignment as text, if there is one.
};

// One compilation.
struct DumpProgram {
  int64_t id = 0;
  std::string name;
  std::vector<DumpStage> stages;  // In the compiler's order.
  std::vector<std::string> snapshots;
  std::string debug_options;

  // The last stage that matches the pattern. With "*" and no stages, a snapshot stands in.
  std::optional<DumpStage> LastStage(const std::string& pattern = "*") const;
  std::optional<DumpStage> FirstStage() const;
  // Without the settings that TensorFlow appends, which take a hundred characters.
  std::string ShortName() const { return name.substr(0, std::max<size_t>(name.find("__Xla"), 1)); }

  // "jit_step (4)"
  std::string Title() const { return Cat(ShortName(), " (", id, ")"); }
};

// By id. With `pattern`, only the programs whose name or id matches it.
absl::StatusOr<std::vector<DumpProgram>> ListPrograms(const std::string& folder,
                                                      const std::string& pattern = "");

// Without the notes that reading one file on its own would give.
absl::StatusOr<Document> OpenStage(const DumpStage& stage);

// The memory of the document's one module: from the buffer assignment in its message or in the
// text at `assignment_path`, else estimated. The result points into the document.
absl::StatusOr<MemoryProfile> ProfileDocument(const Document& document,
                                              const std::string& assignment_path = "");

}  // namespace xlatool
