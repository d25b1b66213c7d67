#include "dump/dump_files.h"

#include <algorithm>
#include <list>
#include <map>
#include <set>

#include "dump/dump_order.h"
#include "io/file.h"
#include "proto/xla/hlo.pb.h"
#include "shape/text.h"

namespace xlatool {
namespace {

struct File {
  DumpFileName name;
  std::string path;

  bool holds_stage() const { return name.role == DumpRole::kProto || name.role == DumpRole::kText; }
};

// The name, id and argument shapes of a file's module. They are empty if it cannot be read.
struct Identity {
  std::string name;
  uint64_t id = 0;
  std::string argument_shapes;
};

Identity IdentityOf(const std::string& path) {
  const absl::StatusOr<Document> document = OpenStage({.path = path});
  if (!document.ok()) return {};
  const Module& module = **OnlyModule(*document);
  const Computation& entry = module.entry_computation();
  return {module.name, static_cast<uint64_t>(module.header->id()),
          Join(entry.parameters, " ", [&](int32_t position) {
            return ShapeText(entry.instructions[position].shape->shape);
          })};
}

bool HasPhase(const Program& program, Phase phase) {
  return std::ranges::any_of(program.stages,
                             [&](const Stage& stage) { return stage.phase() == phase; });
}

class Grouper {
 public:
  std::vector<Program> Run(std::vector<File> files) {
    // The programs are created from the stages whose file names include the module's name. All
    // other files are then assigned to those programs.
    std::ranges::stable_sort(files, {}, [](const File& file) {
      return std::pair(!file.holds_stage(), file.name.module.empty());
    });
    for (const File& file : files) {
      if (file.holds_stage()) AddStage(file);
    }
    for (Draft& draft : drafts_) SortStages(draft.program.stages);
    for (const File& file : files) {
      if (file.name.role == DumpRole::kSnapshot) AddSnapshot(file);
    }
    for (const File& file : files) AddCompanion(file);

    std::vector<Program> programs;
    for (Draft& draft : drafts_) {
      draft.program.snapshots = InOrderOfRuns(std::move(draft.snapshots));
      programs.push_back(std::move(draft.program));
    }
    return programs;
  }

 private:
  struct Draft {
    Program program;
    std::vector<std::pair<int64_t, std::string>> snapshots;
    std::optional<std::set<std::string>> argument_shapes;  // In its first and last stage.
  };
  using Drafts = std::vector<Draft*>;

  // Returns the programs that agree with all that the file's name states. Only some kinds of file
  // carry a time, so a program of another time remains a candidate while none has the file's.
  Drafts Candidates(const DumpFileName& name) {
    Drafts found = name.id ? by_id_[*name.id] : by_name_[name.module];
    std::erase_if(found, [&](const Draft* draft) {
      return (!name.module.empty() && draft->program.name != name.module) ||
             (name.id && draft->program.build != name.build);
    });
    Narrow(found, [&](const Draft* draft) { return draft->program.time == name.time; });
    return found;
  }

  // Keeps only the drafts that are `wanted`, unless none is.
  template <class Wanted>
  static void Narrow(Drafts& drafts, Wanted wanted) {
    if (drafts.size() > 1 && std::ranges::any_of(drafts, wanted))
      std::erase_if(drafts, std::not_fn(wanted));
  }

  Draft& NewDraft(const File& file) {
    Draft& draft = drafts_.emplace_back();
    draft.program = {
        .ids = {file.name.id.value_or(0)},
        .name = file.name.module.empty() ? IdentityOf(file.path).name : file.name.module,
        .build = file.name.build,
        .time = file.name.time};
    by_id_[draft.program.id()].push_back(&draft);
    by_name_[draft.program.name].push_back(&draft);
    return draft;
  }

  void AddStage(const File& file) {
    Drafts found = Candidates(file.name);
    std::erase_if(found, [&](const Draft* draft) { return draft->program.time != file.name.time; });
    if (found.size() > 1) {
      const std::string name = IdentityOf(file.path).name;
      Narrow(found, [&](const Draft* draft) { return draft->program.name == name; });
    }
    std::vector<Stage>& stages = (found.empty() ? NewDraft(file) : *found[0]).program.stages;
    const auto known = std::ranges::find(stages, file.name.stage, &Stage::name);
    if (known == stages.end()) {
      stages.push_back({file.name.stage, file.path});
    } else if (file.name.role == DumpRole::kProto) {
      known->path = file.path;
    }
  }

  // If several programs have the snapshot's name, its module's arguments and id decide between
  // them.
  void AddSnapshot(const File& file) {
    Drafts found = Candidates(file.name);
    if (found.size() > 1) {
      const Identity identity = IdentityOf(file.path);
      Narrow(found, [&](Draft* draft) {
        return ArgumentShapes(*draft).contains(identity.argument_shapes);
      });
      Narrow(found, [&](const Draft* draft) { return draft->program.id() == identity.id; });
    }
    Draft& draft = found.empty() ? NewDraft(file) : *found[0];
    draft.snapshots.emplace_back(file.name.run, file.path);
  }

  static const std::set<std::string>& ArgumentShapes(Draft& draft) {
    const std::vector<Stage>& stages = draft.program.stages;
    if (draft.argument_shapes) return *draft.argument_shapes;
    draft.argument_shapes.emplace();
    if (!stages.empty()) {
      draft.argument_shapes = {IdentityOf(stages.front().path).argument_shapes,
                               IdentityOf(stages.back().path).argument_shapes};
    }
    return *draft.argument_shapes;
  }

  // Attaches a file of debug options or a buffer assignment to its program.
  void AddCompanion(const File& file) {
    if (file.name.role != DumpRole::kOptions && file.name.role != DumpRole::kAssignment) return;
    for (Draft* draft : Candidates(file.name)) {
      Program& program = draft->program;
      if (file.name.role == DumpRole::kOptions) {
        program.debug_options = file.path;
        continue;
      }
      // If the assignment's own stage was not dumped, it goes to a later stage of the finished
      // module.
      const auto stage = std::ranges::find_if(program.stages, [&](const Stage& known) {
        return known.name == file.name.stage ||
               known.phase() > std::max(Phase::kOptimized, PhaseOf(file.name.stage));
      });
      const bool same_time = !file.name.time || file.name.time == program.time;
      if (stage != program.stages.end() && same_time) stage->assignment_path = file.path;
    }
  }

  std::list<Draft> drafts_;
  std::map<uint64_t, Drafts> by_id_;
  std::map<std::string, Drafts> by_name_;
};

// Sorts the programs and numbers the processes that dumped them. A process gives out each id once,
// counting up, so a repeated or lower id starts a new one. Files without a time are one run.
void NumberRuns(std::vector<Program>& programs) {
  std::ranges::stable_sort(programs, {}, [](const Program& program) {
    return std::tuple(program.time, program.id(), program.name);
  });
  std::set<uint64_t> ids;
  int64_t run = 0;
  for (size_t i = 0; i < programs.size(); ++i) {
    Program& program = programs[i];
    const bool starts_over =
        i > 0 && program.time &&
        (!programs[i - 1].time || ids.contains(program.id()) || program.id() < *ids.begin());
    if (starts_over) {
      ++run;
      ids.clear();
    }
    ids.insert(program.id());
    program.run = run;
  }
}

// The programs of one name that have an input but no optimized module yet, by their positions.
class FirstHalves {
 public:
  explicit FirstHalves(const std::vector<Program>& programs) : programs_(programs) {}

  bool empty() const { return all_.empty(); }

  void Add(size_t position) {
    all_.insert(position);
    unread_.push_back(position);
  }

  // Removes and returns the latest program with the arguments of `second_half`, else the latest.
  size_t TakeFor(const Program& second_half) {
    size_t taken = *all_.rbegin();
    if (all_.size() > 1) {
      for (const size_t position : std::exchange(unread_, {}))
        by_arguments_[ArgumentsOf(programs_[position])].push_back(position);
      std::vector<size_t>& alike = by_arguments_[ArgumentsOf(second_half)];
      while (!alike.empty() && !all_.contains(alike.back())) alike.pop_back();
      if (!alike.empty()) taken = alike.back();
    }
    all_.erase(taken);
    return taken;
  }

 private:
  static std::string ArgumentsOf(const Program& program) {
    return IdentityOf(program.stages[0].path).argument_shapes;
  }

  const std::vector<Program>& programs_;
  std::set<size_t> all_;
  std::vector<size_t> unread_;  // A module is read only once there is a choice.
  std::map<std::string, std::vector<size_t>> by_arguments_;
};

// A TPU's compiler dumps the input under one id, and the optimized module under a later one. This
// joins the two into one program.
void JoinHalves(std::vector<Program>& programs) {
  std::vector<Program> joined;
  std::map<std::pair<int64_t, std::string>, FirstHalves> unfinished;
  for (Program& program : programs) {
    FirstHalves& first_halves =
        unfinished.try_emplace({program.run, program.name}, joined).first->second;
    const bool has_input = HasPhase(program, Phase::kInput);
    const bool is_finished = !program.stages.empty() && program.stages.back().is_optimized();
    if (has_input || !is_finished || first_halves.empty()) {
      if (has_input && !is_finished) first_halves.Add(joined.size());
      joined.push_back(std::move(program));
      continue;
    }
    Program& whole = joined[first_halves.TakeFor(program)];
    whole.ids.push_back(program.id());
    std::ranges::move(program.stages, std::back_inserter(whole.stages));
    std::ranges::move(program.snapshots, std::back_inserter(whole.snapshots));
    if (whole.debug_options.empty()) whole.debug_options = program.debug_options;
  }
  programs = std::move(joined);
}

// The autotuner puts one fusion into a module of its own, and runs some passes on that. Such a
// module has no stage that a framework gave to the compiler.
bool IsOneFusion(const Program& program) {
  if (HasPhase(program, Phase::kInput) || !program.snapshots.empty()) return false;
  const auto is_of_autotuner = [](const Stage& stage) {
    return PipelineOf(stage.name).ends_with("_rewriter_pipeline");
  };
  const bool has_only_passes = std::ranges::all_of(
      program.stages, [](const Stage& stage) { return stage.phase() == Phase::kPass; });
  return std::ranges::all_of(program.stages, is_of_autotuner) ||
         (has_only_passes && IsNameOfFusion(program.name));
}

}  // namespace

std::vector<Program> GroupDumpFiles(const std::vector<std::string>& paths) {
  std::vector<File> files;
  for (const std::string& path : paths) {
    if (auto name = ParseDumpFileName(DumpedNameOf(path)))
      files.push_back({*std::move(name), path});
  }
  std::vector<Program> programs = Grouper().Run(std::move(files));
  if (!std::ranges::all_of(programs, IsOneFusion)) std::erase_if(programs, IsOneFusion);
  NumberRuns(programs);
  JoinHalves(programs);
  return programs;
}

}  // namespace xlatool
