#include "document/binding.h"

#include <algorithm>
#include <map>
#include <set>

#include "document/array_order.h"
#include "document/open.h"
#include "hlo/analysis/signature.h"
#include "io/file.h"
#include "literal/cast.h"
#include "literal/reorder.h"
#include "literal/stats.h"
#include "shape/text.h"

namespace xlatool {
namespace {

struct Given {
  FileAndPart source;
  std::string name;  // Empty for a part that the user picked, which is bound by its position.
  bool is_file_name = false;
  // Why it could not be read. It may become readable once its parameter's type is known.
  absl::Status fault;
};

absl::StatusOr<std::vector<Given>> ListGiven(const std::vector<std::string>& files,
                                             ReadOptions quiet) {
  quiet.quiet = true;
  std::vector<Given> given;
  for (const std::string& file : files) {
    // An .npy is opened only once its type is known.
    if (std::string_view stem = BaseName(file); ConsumeSuffix(stem, ".npy")) {
      given.push_back({{SplitPart(file).file}, std::string(stem), true});
      continue;
    }
    ASSIGN_OR_RETURN(const Document document, OpenDocument(file, quiet));
    ASSIGN_OR_RETURN(const std::vector<Part> arrays, Arrays(document));
    const FileAndPart input = SplitPart(file);
    const size_t first = given.size();
    for (const Part& array : arrays)
      given.push_back({{input.file, array.name}, input.part ? "" : array.name});
    for (const UnreadPart& part : document.unread)
      given.push_back({{input.file, part.name}, part.name, false, part.cause});
    const std::span own = std::span(given).subspan(first);
    if (!std::ranges::all_of(own, IsPositionalName, &Given::name)) continue;
    // The numbers give each array its position, even one that cannot be read without its
    // parameter's type.
    std::ranges::sort(own, {}, [](const Given& array) {
      return std::pair(array.name.size(), std::string_view(array.name));
    });
    for (Given& array : own) array.fault = absl::OkStatus();
  }
  return given;
}

// Puts numbered files in the order of their numbers. JAX sorts a dictionary's keys as text, so
// files that are named after such keys, as `layer_10.npy` may be, stay as the shell sorted them.
void SortNumberedFiles(const std::vector<ArgumentSlot>& slots, std::vector<Given>& given,
                       std::vector<std::string>& notes) {
  std::set<std::string_view> keys;
  for (const ArgumentSlot& slot : slots) {
    for (const std::string_view piece : Split(slot.label, '\'')) keys.insert(piece);
  }
  std::vector<std::string> names;
  for (const Given& array : given)
    names.push_back(array.is_file_name && !keys.contains(array.name) ? array.source.file : "");
  const std::vector<size_t> order = NaturalOrder(names);
  if (std::ranges::is_sorted(order)) return;
  std::vector<Given> sorted;
  for (const size_t place : order) sorted.push_back(std::move(given[place]));
  given = std::move(sorted);
  notes.emplace_back("took the numbered files in the order of their numbers");
}

// Returns each slot's position by its name and by its label. A label that several share is left
// out.
std::map<std::string, size_t> SlotsByName(const std::vector<ArgumentSlot>& slots) {
  std::map<std::string, int> label_counts;
  for (const ArgumentSlot& slot : slots) ++label_counts[slot.label];
  std::map<std::string, size_t> places;
  for (size_t i = 0; i < slots.size(); ++i) {
    places[slots[i].name] = i;
    if (!slots[i].label.empty() && label_counts[slots[i].label] == 1)
      places.emplace(slots[i].label, i);
  }
  return places;
}

// A file's name can match a slot by chance, so file names count only if each matches a different
// slot.
void DropDoubtfulFileNames(const std::map<std::string, size_t>& places, std::vector<Given>& given) {
  std::set<size_t> named;
  const bool all_name_a_slot = std::ranges::all_of(given, [&](const Given& array) {
    return !array.is_file_name ||
           (places.contains(array.name) && named.insert(places.at(array.name)).second);
  });
  for (Given& array : given) {
    if (array.is_file_name && !all_name_a_slot) array.name.clear();
  }
}

absl::StatusOr<Literal> Fit(Literal array, Shape wanted, const std::string& path,
                            const std::string& role) {
  const std::string wanted_text = ShapeText(wanted);
  // A symbolic size becomes the array's.
  for (size_t i = 0; i < std::min(wanted.dims.size(), array.sizes.size()); ++i) {
    if (wanted.dims[i] != kUnbounded) continue;
    wanted.dims[i] = array.sizes[i];
    wanted.dynamic[i] = false;
  }
  if (wanted.type->numpy_name.empty() && array.type().bits == 8 &&
      array.type().category == wanted.type->category) {
    // NumPy has no s1 or u1, so they are stored wider.
    ASSIGN_OR_RETURN(const Stats stats, ComputeStats(array));
    const int lowest = wanted.type->category == Category::kSigned ? -1 : 0;
    if (stats.finite && (stats.finite->min < lowest || stats.finite->max > lowest + 1))
      return Error(path, ": has values that ", wanted.type->name, " cannot hold");
    array = Cast(array, *wanted.type);
  }
  bool same_sizes = array.sizes.size() == wanted.dims.size();
  for (int i = 0; same_sizes && i < wanted.rank(); ++i) {
    same_sizes =
        wanted.dynamic[i] ? array.sizes[i] <= wanted.dims[i] : array.sizes[i] == wanted.dims[i];
  }
  if (same_sizes && array.shape.type == wanted.type) return Embed(array, wanted);
  return Error(
      path, ": is ", ShapeText(array.shape), ", but ", role, " is ", wanted_text,
      same_sizes ? Cat("\nconvert it with `xlatool convert --cast ", wanted.type->name, "`") : "");
}

std::string DroppedText(const std::vector<const Given*>& arrays) {
  std::vector<std::string> names;
  for (const Given* array : arrays) names.push_back(array->source.ToString());
  return Cat("left out ", FirstFew(names), ", as jit drops the arguments that are not used");
}

// Gives each slot in turn the next array that fits it. Returns nullopt if a slot finds none.
std::optional<std::vector<const Given*>> FirstFits(const std::vector<ArgumentSlot>& slots,
                                                   const std::vector<const Given*>& arrays,
                                                   ArrayLoader& loader) {
  std::vector<const Given*> taken;
  auto next = arrays.begin();
  for (const ArgumentSlot& slot : slots) {
    next = std::find_if(next, arrays.end(), [&](const Given* array) {
      return loader.Load(array->source, slot.shape, slot.name).ok();
    });
    if (next == arrays.end()) return std::nullopt;
    taken.push_back(*next++);
  }
  return taken;
}

// jit drops the arguments that a function does not use. This leaves out their arrays, if the
// shapes allow only one choice: that is when taking from the front and from the back agree.
absl::Status LeaveOutDropped(const std::vector<ArgumentSlot>& slots, const ReadOptions& options,
                             std::vector<const Given*>& arrays, std::vector<std::string>& notes) {
  ReadOptions quiet = options;
  quiet.quiet = true;
  ArrayLoader loader(quiet, ArrayLoader::Narrowing::kAsJax);
  const auto first = FirstFits(slots, arrays, loader);
  if (!first) return absl::OkStatus();
  auto last = *FirstFits(std::vector(slots.rbegin(), slots.rend()),
                         std::vector(arrays.rbegin(), arrays.rend()), loader);
  std::ranges::reverse(last);
  if (const auto [one, other] = std::ranges::mismatch(*first, last); one != first->end()) {
    const ArgumentSlot& slot = slots[one - first->begin()];
    return Error((*one)->source.ToString(), " and ", (*other)->source.ToString(), " both fit ",
                 Part{slot.name, slot.label}.Title(), "\nthere are ", arrays.size(), " arrays for ",
                 Count(std::ssize(slots), "parameter"),
                 ", as jit drops the arguments that a function does not use; lower it with "
                 "jax.jit(f, keep_unused=True)");
  }
  const std::set<const Given*> taken(first->begin(), first->end());
  std::erase_if(arrays, [&](const Given* array) { return taken.contains(array); });
  notes.push_back(DroppedText(arrays));
  arrays = *first;
  return absl::OkStatus();
}

// Without jax_enable_x64, JAX takes NumPy's 64-bit numbers and Python's own as 32-bit ones.
bool IsNarrowedByJax(const ElementType& from, const ElementType& to) {
  const int bits = to.is_complex() ? 64 : 32;
  return from.category == to.category && to.bits == bits && from.bits == 2 * bits;
}

}  // namespace

std::vector<ArgumentSlot> ArgumentSlots(const Module& module) {
  std::vector<ArgumentSlot> slots;
  for (const Argument& argument : ArgumentsOf(module)) {
    ForEachLeaf(*argument.shape, [&](const Shape& leaf, const Index& path) {
      if (leaf.is_array())
        slots.push_back(
            {ElementName(Cat("arg.", argument.number), path), std::string(argument.label), leaf});
    });
  }
  return slots;
}

absl::StatusOr<Binding> BindArrays(const std::vector<ArgumentSlot>& slots,
                                   const std::vector<std::string>& files,
                                   const ReadOptions& options, const std::string& module_path) {
  ASSIGN_OR_RETURN(std::vector<Given> given, ListGiven(files, options));
  const std::map<std::string, size_t> places = SlotsByName(slots);
  Binding binding{std::vector<FileAndPart>(slots.size())};
  SortNumberedFiles(slots, given, binding.notes);
  const bool are_leaves = std::ranges::all_of(given, IsPositionalName, &Given::name);
  DropDoubtfulFileNames(places, given);
  std::vector<const Given*> unnamed;
  bool is_reordered = false;
  absl::Status unread;
  for (const Given& array : given) {
    const auto place = places.find(array.name);
    if (place == places.end()) {
      if (array.fault.ok()) unnamed.push_back(&array);
      unread.Update(array.fault);
    } else if (const FileAndPart& rival = binding.sources[place->second]; !rival.file.empty()) {
      return Error(array.source.ToString(), ": is for ", slots[place->second].name, ", and so is ",
                   rival.ToString());
    } else {
      binding.sources[place->second] = array.source;
      is_reordered |= &array != given.data() + std::min(place->second, given.size());
    }
  }
  if (is_reordered)
    binding.notes.emplace_back("matched the arrays to the parameters by name, not in their order");

  // What was saved from a snapshot also has its results.
  const bool has_names = unnamed.size() < given.size();
  const auto is_result = [](const Given* array) {
    return array->name == "result" || array->name.starts_with("result.");
  };
  if (has_names && std::erase_if(unnamed, is_result) > 0)
    binding.notes.emplace_back("left out the arrays named result");
  if (are_leaves && unnamed.size() > slots.size())
    RETURN_IF_ERROR(LeaveOutDropped(slots, options, unnamed, binding.notes));
  auto next = unnamed.begin();
  for (size_t i = 0; i < slots.size(); ++i) {
    if (!binding.sources[i].file.empty()) continue;
    // An array that could not be read has no known position, so the order cannot be used.
    RETURN_IF_ERROR(unread);
    if (next == unnamed.end() || (has_names && (*next)->name.starts_with("arg.")))
      return Error(module_path, ": no array is left for ", slots[i].name, ", which is ",
                   ShapeText(slots[i].shape));
    binding.sources[i] = (*next++)->source;
  }
  if (next == unnamed.end()) return binding;
  // Each parameter has found its array by name, so the file's other arrays are unused.
  const auto is_in_file = [](const Given* array) {
    return !array->is_file_name && !array->name.empty() && !array->name.starts_with("arg.");
  };
  if (has_names && next == unnamed.begin() && std::ranges::all_of(unnamed, is_in_file)) {
    binding.notes.push_back(DroppedText(unnamed));
    return binding;
  }
  return Error((*next)->source.ToString(), ": is one too many; the module takes ",
               Count(std::ssize(slots), "array"));
}

absl::StatusOr<Literal> ArrayLoader::Find(const FileAndPart& source, const ElementType& type) {
  // The slot's type also serves for an array whose element type numpy.save did not record.
  ReadOptions options = options_;
  options.dtype = &type;
  options.quiet |= source.part.has_value();
  if (source.part) {
    const auto [arrays, is_new] = files_.try_emplace({source.file, &type});
    if (is_new) {
      ASSIGN_OR_RETURN(const Document document, OpenDocument(source.file, options));
      ASSIGN_OR_RETURN(const std::vector<Part> parts, Arrays(document));
      for (const Part& part : parts) arrays->second.emplace(part.name, part.value);
    }
    if (const auto found = arrays->second.find(*source.part); found != arrays->second.end())
      return found->second;
  }
  ASSIGN_OR_RETURN(const Document document, OpenDocument(source.ToString(), options));
  return OnlyArray(document);
}

absl::StatusOr<Literal> ArrayLoader::Load(const FileAndPart& source, const Shape& wanted,
                                          const std::string& role) {
  ASSIGN_OR_RETURN(Literal array, Find(source, *wanted.type));
  if (narrowing_ == Narrowing::kRefused || !IsNarrowedByJax(array.type(), *wanted.type))
    return Fit(std::move(array), wanted, source.ToString(), role);
  narrowed_.push_back(role);
  return Fit(Cast(array, *wanted.type), wanted, source.ToString(), role);
}

}  // namespace xlatool
