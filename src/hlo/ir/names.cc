#include "hlo/ir/names.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "core/name_map.h"
#include "core/number_text.h"
#include "core/scanner.h"

namespace xlatool {
namespace {

// A name is a root and a number after a dot. `x` is the same as `x.0`.
class Uniquer {
 public:
  Uniquer(ModuleStorage& storage, size_t names) : storage_(storage) { taken_.reserve(names); }

  void Claim(std::string_view& name) {
    name = SanitizeName(name, storage_);
    const size_t dot = name.rfind('.');
    const std::optional<int64_t> suffix =
        dot == std::string_view::npos ? std::nullopt : ParseInteger(name.substr(dot + 1));
    const std::string_view root = suffix ? name.substr(0, dot) : name;
    int64_t number = suffix.value_or(0);
    const bool is_free = taken_.emplace(ToAbsl(root), number).second;
    if (is_free && !(suffix && name[dot + 1] == '0' && name.size() > dot + 2)) return;
    if (!is_free) {
      int64_t& next = next_free_[root];
      while (!taken_.emplace(ToAbsl(root), next).second) ++next;
      number = next;
    }
    name = number == 0 && !suffix ? root : storage_.Keep(Cat(root, ".", number));
  }

 private:
  ModuleStorage& storage_;
  absl::flat_hash_set<std::pair<absl::string_view, int64_t>> taken_;
  NameMap<int64_t> next_free_;
};

bool IsAllowed(char c) { return IsWordChar(c) || c == '.' || c == '-'; }

bool IsTypeName(std::string_view name) {
  return name.size() <= 13 && name.find('.') == std::string_view::npos && name != "tuple" &&
         name != "buffer" && FindElementType(name);
}

bool IsReserved(std::string_view name) {
  return name.starts_with("__") && !name.starts_with("__xla_");
}

}  // namespace

std::string_view SanitizeName(std::string_view name, ModuleStorage& storage) {
  if (!name.empty() && IsLetter(name[0]) && Scanner(name).PeekWord().size() == name.size() &&
      !IsTypeName(name) && !IsReserved(name))
    return name;
  std::string safe(name.empty() ? "_" : name);
  std::replace_if(safe.begin(), safe.end(), std::not_fn(IsAllowed), '_');
  if (!IsLetter(safe[0])) safe[0] = '_';
  if (IsTypeName(safe)) safe += '_';
  if (IsReserved(safe)) safe[0] = 'a';
  return storage.Keep(safe);
}

void MakeNamesUnique(Module& module) {
  Uniquer computations(*module.storage, module.computations.size()),
      instructions(*module.storage, module.instruction_count());
  for (Computation& computation : module.computations) {
    computations.Claim(computation.name);
    for (Instruction& instruction : computation.instructions) instructions.Claim(instruction.name);
  }
}

}  // namespace xlatool
