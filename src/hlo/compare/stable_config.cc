#include "hlo/compare/stable_config.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/registry.h"
#include "core/strings.h"
#include "hlo/ir/call_options.h"
#include "hlo/ir/targets.h"

namespace xlatool {
namespace {

// A string that is shorter than this holds no kernel.
constexpr size_t kShortestKernel = 64;

// A TPU's kernel is in base 64, and a GPU's is a string of MLIR's.
std::optional<std::string> DigestOf(std::string_view quoted) {
  if (quoted.size() < kShortestKernel) return std::nullopt;
  std::string code;
  if (!absl::Base64Unescape(std::string(quoted), &code)) code = MlirUnescaped(quoted);
  for (const KernelLanguage& language : Registry<KernelLanguage>::All()) {
    if (std::optional<std::string> digest = language.digest(code)) return digest;
  }
  return std::nullopt;
}

// Python prints an object as `<function f at 0x7f3a5c0d2e50>`.
std::string WithoutAddresses(std::string_view text) {
  constexpr std::string_view kMark = " at 0x";
  std::string stable;
  for (size_t at = 0; (at = text.find(kMark)) != std::string_view::npos;) {
    stable += text.substr(0, at + kMark.size());
    text.remove_prefix(at + kMark.size());
    const size_t end = text.find_first_not_of("0123456789abcdef");
    if (end != std::string_view::npos && text[end] == '>') text.remove_prefix(end);
  }
  return stable += text;
}

// These calls find their Python function by its address, which is their whole config.
bool IsAddressOfFunction(std::string_view target, std::string_view config) {
  constexpr size_t kShortestAddress = 8;
  const Target& row = TargetNamed(target);
  const bool calls_python =
      row.work == Target::Work::kCustomPartitioning || row.role == Target::Role::kCallsHost;
  return target == "InspectSharding" || (calls_python && config.size() >= kShortestAddress &&
                                         std::ranges::all_of(config, absl::ascii_isdigit));
}

}  // namespace

std::string StableConfig(std::string_view target, std::string_view config) {
  if (target.empty()) return std::string(config);
  if (IsAddressOfFunction(target, config)) return "(an address)";
  // Some of the pieces between quotes are strings. A kernel has no bare quote in either encoding.
  std::vector<std::string> pieces;
  bool has_kernel = false;
  for (const std::string_view piece : Split(config, '"')) {
    const std::optional<std::string> digest = DigestOf(piece);
    has_kernel |= digest.has_value();
    pieces.push_back(digest.value_or(WithoutAddresses(piece)));
  }
  for (size_t i = 1; has_kernel && i < pieces.size(); ++i) {
    // Mosaic GPU also states a hash of the kernel's bytes, with their positions.
    if (pieces[i - 1].ends_with("kernel_hash = ")) pieces[i].clear();
  }
  return Join(pieces, "\"");
}

}  // namespace xlatool
