#include "answers/values.h"

#include "document/messages.h"
#include "hlo/flow/line_value.h"
#include "shape/text.h"

namespace xlatool {
namespace {

absl::StatusOr<ComputedValues> ComputeValueAt(const Replay& replay, Place place,
                                              const std::optional<Index>& iterations) {
  ASSIGN_OR_RETURN(const auto interpreter, replay.Prepare({.only = {place}}));
  ASSIGN_OR_RETURN(auto values,
                   In(replay.path(), eval::CaptureValues(*interpreter, {{place, iterations}})));
  eval::CapturedValue& value = values.at(place);
  const std::string_view name = replay.module().At(place).name;
  if (value.by_device.empty()) {
    if (iterations)
      return Error(replay.path(), ": ", name, " does not run in iteration ",
                   Join(*iterations, ","));
    return Error(replay.path(), ": ", name,
                 " has no value: its branch or its loop does not run, it holds no array, or it is "
                 "applied to single elements");
  }
  ComputedValues computed{.notes = replay.NotesWith(*interpreter)};
  if (value.runs > 1)
    computed.notes.push_back(
        Cat(name, " runs ", Grouped(value.runs), " times; this is its last value",
            value.iterations.empty() ? "" : ", of iteration ", Join(value.iterations, ",")));
  for (auto& [device, literal] : value.by_device)
    computed.parts.push_back({NameOnDevice("result", device), "", std::move(literal)});
  return computed;
}

absl::StatusOr<ComputedValues> ComputeValueOfLine(const Replay& replay, const std::string& line,
                                                  const std::optional<Index>& iterations,
                                                  std::string_view stage_remark) {
  ASSIGN_OR_RETURN(const std::vector<Place> places,
                   In(replay.module_path(), ValuesOfLine(replay.module(), line)));
  std::vector<std::string_view> earlier;
  for (const Place place : std::span(places).first(places.size() - 1))
    earlier.push_back(replay.module().At(place).name);
  const std::string note =
      Cat(line, " gives ", replay.module().At(places.back()).name, stage_remark,
          earlier.empty() ? "" : "; before that, it gives ", FirstFew(earlier));
  absl::StatusOr<ComputedValues> computed = ComputeValueAt(replay, places.back(), iterations);
  if (!computed.ok()) return WithSuffix(computed.status(), "\n", note);
  computed->notes.insert(computed->notes.begin(), note);
  return computed;
}

}  // namespace

absl::StatusOr<ComputedValues> ComputeResults(const Replay& replay) {
  ASSIGN_OR_RETURN(const auto interpreter, replay.Prepare());
  ASSIGN_OR_RETURN(std::vector<Literal> results, In(replay.path(), interpreter->Run()));
  return ComputedValues{ResultParts(replay.module(), std::move(results), replay.path()),
                        replay.NotesWith(*interpreter)};
}

absl::StatusOr<ComputedValues> ComputeValue(const Replay& replay, const std::string& wanted,
                                            const std::optional<Index>& iterations) {
  if (!Contains(wanted, ":")) {
    ASSIGN_OR_RETURN(const Place place,
                     In(replay.path(), FindInstruction(replay.module(), wanted)));
    return ComputeValueAt(replay, place, iterations);
  }
  // The optimizer merges lines, so the unoptimized program is used if it can be run.
  if (const std::optional<Stage> stage = replay.UnoptimizedStage()) {
    ASSIGN_OR_RETURN(const Replay unoptimized, replay.WithStage(*stage));
    if (ElidedConstants(unoptimized.module()).empty())
      return ComputeValueOfLine(unoptimized, wanted, iterations,
                                " in the stage before optimization");
  }
  return ComputeValueOfLine(replay, wanted, iterations, "");
}

ArrayStats StatsWithName(const Module& module, const eval::ValueStats& value) {
  const Instruction& instruction = module.At(value.where.place);
  ArrayStats array{.stats = value.stats};
  int32_t leaf = 0;
  ForEachLeaf(instruction.shape->shape, [&](const Shape& shape, const Index& path) {
    if (leaf++ != value.leaf) return;
    array.part.name = Cat(instruction.name, path.empty() ? "" : PathText(path));
    array.part.value = {shape, value.sizes};
  });
  return array;
}

}  // namespace xlatool
