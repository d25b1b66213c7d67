#include "isolate/specimen.h"

#include <algorithm>

#include "eval/kernels/random.h"
#include "eval/plan/boundary.h"
#include "eval/tensor/literals.h"
#include "eval/trace/values.h"
#include "hlo/analysis/verify.h"
#include "hlo/compare/fingerprint.h"
#include "literal/compare.h"
#include "literal/reorder.h"

namespace xlatool {
namespace {

using CapturedValues = std::map<Place, eval::CapturedValue>;

absl::StatusOr<CapturedValues> Capture(const Specimen& specimen, const eval::WantedValues& wanted,
                                       eval::RunOptions options) {
  if (wanted.empty()) return CapturedValues();
  for (const auto& [place, iterations] : wanted) options.watched.only.insert(place);
  ASSIGN_OR_RETURN(const auto interpreter,
                   eval::Interpreter::Create(specimen.module, *specimen.arguments, options));
  return eval::CaptureValues(*interpreter, wanted);
}

const Literal& PartAt(const Literal& value, std::span<const int64_t> path) {
  return path.empty() ? value : PartAt(value.children.at(path[0]), path.subspan(1));
}

// Returns an array for each device, or one for all, or none if the value could not be computed.
std::vector<Literal> ArraysFor(const reduce::Feed& feed, const eval::Inputs& arguments,
                               const CapturedValues& captured) {
  std::vector<Literal> arrays;
  if (feed.argument) {
    for (const std::vector<Literal>& list : arguments.arrays)
      arrays.push_back(list.at(*feed.argument));
  } else if (captured.contains(feed.place)) {
    for (const auto& [device, value] : captured.at(feed.place).by_device)
      arrays.push_back(PartAt(value, feed.path));
  }
  return arrays;
}

Literal OutputsFrom(const Literal& result, const std::vector<Index>& paths) {
  std::vector<Literal> outputs;
  outputs.reserve(paths.size());
  for (const Index& path : paths) outputs.push_back(PartAt(result, path));
  return outputs.size() == 1 ? outputs[0] : MakeTuple(std::move(outputs));
}

}  // namespace

absl::StatusOr<Specimen> OriginalSpecimen(const Module& module, const eval::Inputs* inputs,
                                          const Literal* recorded) {
  if (HasSymbolicSizes(module)) return Error("its sizes are symbolic\nname files of arguments");
  RETURN_IF_ERROR(RequireValid(module));
  Specimen original{module};
  if (inputs) {
    RETURN_IF_ERROR(
        Catch([&] { original.arguments = eval::ArgumentsAsLoadedOrThrow(module, *inputs); }));
    original.is_made_up.resize(original.arguments->arrays[0].size());
  }
  if (recorded && AreCompatible(recorded->shape, module.entry_computation().result_shape()))
    original.recorded = *recorded;
  return original;
}

Specimen WithValuesOrThrow(reduce::Edited edited, const Specimen& before,
                           const eval::RunOptions& options) {
  Specimen after{std::move(edited.module)};
  if (!before.arguments) return after;
  if (before.recorded && edited.old_outputs)
    after.recorded = OutputsFrom(*before.recorded, *edited.old_outputs);

  eval::WantedValues wanted;
  for (const reduce::Feed& feed : edited.feeds) {
    if (!feed.argument) wanted[feed.place] = feed.iterations;
  }
  const CapturedValues captured = Capture(before, wanted, options).value_or(CapturedValues());
  const bool has_made_up = std::ranges::count(before.is_made_up, true) > 0;
  std::vector<std::vector<Literal>> by_parameter;
  size_t devices = before.arguments->arrays.size();
  for (const reduce::Feed& feed : edited.feeds) {
    const Shape& shape = after.module.entry_computation().parameter_shape(by_parameter.size());
    std::vector<Literal> arrays = ArraysFor(feed, *before.arguments, captured);
    after.is_made_up.push_back(feed.argument ? before.is_made_up.at(*feed.argument)
                                             : arrays.empty() || has_made_up);
    if (arrays.empty())
      arrays = {eval::LiteralOf(eval::RandomTensorOrThrow(shape, 0, by_parameter.size()))};
    for (Literal& array : arrays) {
      if (!feed.starts.empty() && !shape.is_dynamic()) array = Box(array, feed.starts, shape.dims);
    }
    devices = std::max(devices, arrays.size());
    by_parameter.push_back(std::move(arrays));
  }
  after.arguments = {.is_of_one_device = before.arguments->is_of_one_device && devices == 1};
  for (size_t device = 0; device < devices; ++device) {
    std::vector<Literal>& list = after.arguments->arrays.emplace_back();
    for (const std::vector<Literal>& arrays : by_parameter)
      list.push_back(arrays[device % arrays.size()]);
  }
  return after;
}

int64_t IterationsOrThrow(const Specimen& specimen, int32_t loop, const eval::RunOptions& options) {
  const Module& module = specimen.module;
  const int32_t body = module.At({module.entry, loop}).callees[kBody];
  const Place state{body, module.computations[body].parameters[0]};
  return ValueOrThrow(Capture(specimen, {{state, std::nullopt}}, options)).at(state).runs;
}

bool CanRun(const Specimen& specimen, eval::RunOptions options) {
  constexpr int64_t kShortLoop = 1000;
  options.max_iterations = kShortLoop;
  const auto interpreter = eval::Interpreter::Create(
      specimen.module, specimen.arguments.value_or(eval::Inputs{.seed = 0}), options);
  return interpreter.ok() && (*interpreter)->Run().ok();
}

Hash128 HashOrThrow(const Specimen& specimen) {
  Hasher hasher;
  hasher.AddHash(ValueOrThrow(TakeFingerprint(specimen.module)).whole);
  ForEachPlace(specimen.module,
               [&](Place, const Instruction& instruction) { hasher.AddText(instruction.name); });
  hasher.AddNumber(specimen.module.header_attributes.size());
  hasher.AddNumber(specimen.recorded.has_value());
  if (!specimen.arguments) return hasher.Finish();
  for (const std::vector<Literal>& arrays : specimen.arguments->arrays) {
    for (const Literal& array : arrays) ThrowIfError(HashValues(array, hasher, Zeros::kSigned));
  }
  return hasher.Finish();
}

}  // namespace xlatool
