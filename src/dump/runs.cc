#include "dump/runs.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/number_text.h"
#include "document/binding.h"
#include "document/messages.h"
#include "document/open.h"
#include "document/result_names.h"
#include "eval/plan/boundary.h"
#include "hlo/analysis/signature.h"
#include "hlo/rules/rules.h"

namespace xlatool {

std::vector<RecordedRun> RunsInOrder(const std::vector<Program>& programs) {
  using Time = std::filesystem::file_time_type;
  std::vector<std::pair<Time, RecordedRun>> timed;
  for (const Program& program : programs) {
    Time time = Time::min();
    for (const std::string& path : program.snapshots) {
      std::error_code in_archive;
      time = std::max(time, std::filesystem::last_write_time(path, in_archive));
      timed.push_back({time, {&program, path}});
    }
  }
  std::ranges::stable_sort(timed, {}, &std::pair<Time, RecordedRun>::first);
  std::vector<RecordedRun> runs;
  for (auto& [time, run] : timed) runs.push_back(std::move(run));
  return runs;
}

absl::StatusOr<std::optional<eval::Inputs>> RecordedInputs(const Document& document) {
  ASSIGN_OR_RETURN(const std::vector<Part> arrays, Arrays(document));
  // A file's order means nothing: writers sort by width, or put arg.10 before arg.2.
  std::map<std::pair<size_t, Index>, const Literal*> by_device_and_path;
  for (const Part& array : arrays) {
    std::string_view name = array.name;
    size_t device = 0;
    if (ConsumePrefix(name, "partition.")) {
      device = ParseInteger<size_t>(name.substr(0, name.find('.'))).value_or(SIZE_MAX);
      name.remove_prefix(name.find('.') + 1);
    }
    if (!ConsumePrefix(name, "arg.")) continue;
    Index path;
    for (const std::string_view number : Split(name, '.'))
      path.push_back(ParseInteger<int64_t>(number).value_or(-1));
    if (device >= arrays.size() || std::ranges::min(path) < 0)
      return Error(array.value.data.name(), ": ", Quote(array.name),
                   " is not partition.P.arg.N, with both numbered from 0");
    if (!by_device_and_path.try_emplace({device, path}, &array.value).second)
      return Error(array.value.data.name(), ": ", Quote(array.name), " is given twice");
  }
  eval::Inputs inputs;
  for (const auto& [place, array] : by_device_and_path) {
    inputs.arrays.resize(place.first + 1);
    inputs.arrays.back().push_back(*array);
  }
  inputs.is_of_one_device = inputs.arrays.size() == 1;
  return inputs.arrays.empty() ? std::nullopt : std::optional(std::move(inputs));
}

absl::StatusOr<std::optional<eval::Inputs>> InputsOfEachDevice(
    const std::vector<std::string>& files) {
  const auto is_of_device = [](const Part& part) { return part.name.starts_with("partition."); };
  std::vector<Part> parts;
  for (const std::string& file : files) {
    const absl::StatusOr<Document> document = OpenDocument(file, {.quiet = true});
    const std::vector<Part> arrays =
        document.ok() ? Arrays(*document).value_or(std::vector<Part>()) : std::vector<Part>();
    if (arrays.empty() || !std::ranges::all_of(arrays, is_of_device)) {
      if (parts.empty()) return std::nullopt;
      RETURN_IF_ERROR(document.status());
      return Error(file, ": its arrays are not named partition.P.arg.N, as those of ", files[0],
                   " are");
    }
    parts.insert(parts.end(), arrays.begin(), arrays.end());
  }
  return RecordedInputs(DocumentOf(std::move(parts)));
}

bool HasLostResult(const Document& document) {
  const std::vector<Part>* const parts = document.parts.Get().value_or(nullptr);
  if (!parts || !document.type || !HoldsModule(*document.type)) return false;
  const auto result = std::ranges::find(*parts, "result", &Part::name);
  if (result == parts->end() || !result->value.shape.is_tuple() || !result->value.children.empty())
    return false;
  const Module* const module = OnlyModule(document).value_or(nullptr);
  return !module || !AreCompatible(result->value.shape, module->entry_computation().result_shape());
}

absl::StatusOr<std::optional<Part>> RecordedResult(const Document& document) {
  ASSIGN_OR_RETURN(const std::vector<Part>* parts, document.parts.Get());
  const auto result = std::ranges::find(*parts, "result", &Part::name);
  return result == parts->end() || HasLostResult(document) ? std::nullopt : std::optional(*result);
}

void DropTokens(const Module& module, eval::Inputs& inputs) {
  std::vector<bool> is_array;
  for (const Argument& argument : ArgumentsOf(module))
    ForEachLeaf(*argument.shape,
                [&](const Shape& leaf, const Index&) { is_array.push_back(leaf.is_array()); });
  for (std::vector<Literal>& arrays : inputs.arrays) {
    if (arrays.size() != is_array.size()) continue;
    std::vector<Literal> kept;
    for (size_t i = 0; i < arrays.size(); ++i) {
      if (is_array[i] || arrays[i].count() > 0) kept.push_back(std::move(arrays[i]));
    }
    arrays = std::move(kept);
  }
}

namespace {

absl::StatusOr<GivenInputs> FillSlots(const std::vector<ArgumentSlot>& slots,
                                      const std::string& module_path,
                                      const std::vector<std::string>& files,
                                      const ReadOptions& options) {
  ASSIGN_OR_RETURN(Binding binding, BindArrays(slots, files, options, module_path));
  GivenInputs given{.notes = std::move(binding.notes)};
  std::vector<Literal>& arrays = given.inputs.arrays.emplace_back();
  ArrayLoader loader(options, ArrayLoader::Narrowing::kAsJax);
  for (size_t i = 0; i < slots.size(); ++i) {
    ASSIGN_OR_RETURN(arrays.emplace_back(),
                     loader.Load(binding.sources[i], slots[i].shape, slots[i].name));
  }
  if (!loader.narrowed().empty())
    given.notes.push_back(
        Cat("converted ", FirstFew(loader.narrowed()), " to 32 bits, as JAX does"));
  return given;
}

std::vector<ArgumentSlot> WithAnySizes(std::vector<ArgumentSlot> slots) {
  for (ArgumentSlot& slot : slots) {
    std::ranges::fill(slot.shape.dims, kUnbounded);
    slot.shape.dynamic.assign(slot.shape.dims.size(), true);
  }
  return slots;
}

}  // namespace

absl::StatusOr<GivenInputs> InputsFromFiles(const Module& module, const std::string& module_path,
                                            const std::vector<std::string>& files,
                                            const ReadOptions& options) {
  return FillSlots(ArgumentSlots(module), module_path, files, options);
}

std::optional<GivenInputs> ShardsFromFiles(const Module& module, const Module* whole,
                                           const std::string& module_path,
                                           const std::vector<std::string>& files) {
  GivenInputs given;
  const absl::Status status = Catch([&] {
    const eval::Launch launch = eval::LaunchOfOrThrow(module, 1);
    ThrowUnless(!launch.is_global && launch.devices.partitions > 1, "it takes no shards");
    const std::vector<ArgumentSlot> slots = ArgumentSlots(module);
    given = ValueOrThrow(
        FillSlots(whole ? ArgumentSlots(*whole) : WithAnySizes(slots), module_path, files, {}));
    given.inputs = eval::ShardedForOrThrow(module, launch, given.inputs.arrays[0]);
    for (size_t i = 0; i < slots.size(); ++i)
      ThrowUnless(given.inputs.arrays[0][i].sizes == slots[i].shape.dims, "it takes other arrays");
  });
  if (!status.ok()) return std::nullopt;
  given.notes.emplace_back("the arrays are whole, so each device gets its shard of them");
  return given;
}

std::vector<Shape> ParameterShapesFor(const Module& module, const std::vector<Literal>& arrays) {
  std::vector<Shape> shapes;
  auto array = arrays.begin();
  for (const Argument& argument : ArgumentsOf(module)) {
    ForEachLeaf(shapes.emplace_back(*argument.shape), [&](Shape& leaf, const Index&) {
      if (leaf.is_array() && array != arrays.end()) leaf = (array++)->shape;
    });
  }
  return shapes;
}

std::vector<Part> ResultParts(const Module& module, std::vector<Literal> by_device,
                              const std::string& path) {
  const std::vector<std::string> labels = ResultNames(module, path);
  std::vector<Part> parts;
  for (Literal& value : by_device) {
    const std::optional<int64_t> device =
        by_device.size() > 1 ? std::optional(std::ssize(parts)) : std::nullopt;
    LabelResult(parts.emplace_back(Part{NameOnDevice("result", device), "", std::move(value)}),
                labels);
  }
  return parts;
}

Part ArgumentAt(const Module& module, size_t leaf) {
  std::optional<Part> found;
  for (const Argument& argument : ArgumentsOf(module)) {
    ForEachLeaf(*argument.shape, [&](const Shape&, const Index& place) {
      if (!found && leaf-- == 0)
        found = {ElementName(Cat("arg.", argument.number), place), std::string(argument.label)};
    });
  }
  return found.value_or(Part());
}

std::vector<Part> ResultLeaves(const Module& module, const std::string& path) {
  const Shape& shape = module.entry_computation().result_shape();
  const std::vector<std::string> labels = ResultNames(module, path);
  const bool has_labels = labels.size() == (shape.is_tuple() ? shape.children.size() : 1);
  std::vector<Part> leaves;
  ForEachLeaf(shape, [&](const Shape&, const Index& place) {
    const size_t element = place.empty() ? 0 : place[0];
    leaves.push_back({ElementName("result", place), has_labels ? labels[element] : ""});
  });
  return leaves;
}

Part ResultAt(const Module& module, size_t leaf, const std::string& path) {
  const std::vector<Part> leaves = ResultLeaves(module, path);
  return leaf < leaves.size() ? leaves[leaf] : Part{"result"};
}

}  // namespace xlatool
