// From an instruction to a line of the user's source. Every command blames through Sources::Of.

#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/flow/call_tree.h"
#include "hlo/ir/metadata.h"
#include "hlo/ir/stack_frames.h"

namespace xlatool {

// The views point into the module.
struct SourceLine {
  std::string_view file, function;
  int64_t line = 0;

  // Returns "file:line", or "" if there is no file.
  std::string ToString() const { return file.empty() ? "" : Cat(file, ":", line); }
  bool operator==(const SourceLine&) const = default;
};

// Whether a file belongs to an installed package or to Python itself.
bool IsInstalled(std::string_view file);

// Which frame of a stack counts as an instruction's source.
struct FrameChoice {
  bool is_innermost = false;  // Otherwise it is the innermost frame outside the libraries.
  // Patterns of further files that count as installed. Each may name a file or a folder, and may
  // leave out the folders above it.
  std::vector<std::string> libraries;
  // Other names for some files, such as a notebook's cells. The texts must outlive every answer.
  std::map<std::string_view, std::string_view> file_names = {};

  std::string_view NameOf(std::string_view file) const;
  bool IsLibrary(std::string_view file) const;
};

struct Blame {
  SourceLine line;
  // False if `line` is empty, or is a library's line because the stack has none of the user's.
  bool is_chosen = false;
  // The instruction has no frames, so the line is a guess from a neighbour or a caller.
  bool is_inferred = false;
  // The framework's name for the operation, with the scopes of the calls that lead to it.
  std::string_view op_name;

  // Whether people are shown the line. Otherwise they are shown the op_name, which may be empty.
  bool shows_line() const { return !line.file.empty() && (is_chosen || op_name.empty()); }
};

// Puts `~` before a line that is a guess.
inline std::string LineLabel(std::string_view line, bool is_inferred) {
  return Cat(is_inferred ? "~" : "", line);
}

// It points into the module, and remembers what it has worked out. It is not thread-safe.
class Sources {
 public:
  explicit Sources(const Module& module, FrameChoice choice = {});

  const Module& module() const { return calls_->module(); }
  const FrameChoice& choice() const { return choice_; }
  CallTree& calls() const { return *calls_; }

  // Where the known callers end, each computation's first caller stands in.
  Blame Of(const Where& where) const;
  Blame Of(Place place) const { return Of(Where{place}); }

  // Returns the frames from the innermost, through the callers, with no frame twice.
  std::vector<SourceLine> Stack(const Where& where) const;
  std::vector<SourceLine> Stack(Place place) const { return Stack(Where{place}); }

  // Returns what people are shown: the line with a short path, after `~` if it is a guess, or else
  // the op_name.
  std::string Label(const Blame& blame) const;
  // Returns "model.py:12", with only as many folders as tell the module's files apart.
  std::string ShortText(const SourceLine& line) const;
  std::string_view ShortPath(std::string_view file) const;

 private:
  // The instruction whose frames stand in for those that another one lacks.
  struct Neighbor {
    std::optional<Place> place;
    int distance = 0;  // In operand edges.
  };

  SourceLine LineOf(int64_t frame_id) const;
  SourceLine LineInText(const Instruction& instruction) const;
  int64_t ParentOf(int64_t frame_id) const;
  int64_t InnermostFrame(const Metadata& metadata) const;
  void FindChosenFrames();
  Blame OwnBlame(const Instruction& instruction) const;
  Blame LineAndOwnName(Where where) const;
  bool HasCallersFrames(const Where& where) const;
  std::vector<SourceLine> OwnStack(const Instruction& instruction) const;
  std::optional<Place> OwnOrContents(Place place) const;
  std::vector<Neighbor> FindNeighbors(int32_t computation) const;
  const Neighbor& NeighborOf(Place place) const;
  void ShortenPaths() const;

  const Module* module_;
  FrameChoice choice_;
  std::shared_ptr<CallTree> calls_;
  std::vector<int64_t> chosen_frames_;  // By frame id. It is 0 where the stack has none.
  mutable std::vector<std::vector<Neighbor>> neighbors_;
  mutable std::map<int32_t, std::set<std::pair<std::string_view, int64_t>>> calling_lines_;
  mutable std::map<std::string_view, std::string_view> short_paths_;
  mutable std::set<std::string> full_op_names_;  // Blames point into it.
  mutable std::vector<uint64_t> line_starts_;
};

// Returns the id of that line's frame. A `parent` of 0 stands for none.
int32_t AddFrame(const SourceLine& line, int32_t parent, FrameTableBuilder& tables);

// Returns the framework's name for the operation, as the instruction itself has it.
std::string_view OpNameOf(const Instruction& instruction);
// Within a called function, JAX's names start at the call. This puts the callers' names in front.
std::string FullOpName(const Module& module, const Where& where);

}  // namespace xlatool
