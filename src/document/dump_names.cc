#include "document/dump_names.h"

#include <algorithm>
#include <array>
#include <span>

#include "core/number_text.h"
#include "core/strings.h"
#include "io/compression.h"
#include "io/file.h"

namespace xlatool {
namespace {

using Parts = std::span<const std::string_view>;

constexpr auto kSuffixes = std::to_array<std::pair<std::string_view, DumpRole>>({
    {".debug_options", DumpRole::kOptions},
    {".hlo.pb", DumpRole::kProto},
    {"-buffer-assignment.txt", DumpRole::kAssignment},
    {"-memory-usage-report.txt", DumpRole::kUsageReport},
    {"-memory-usage-report.pb", DumpRole::kUsageReport},
    {".txt", DumpRole::kText},
});

bool IsNumber(std::string_view text) { return !text.empty() && std::ranges::all_of(text, IsDigit); }
bool IsPassNumber(std::string_view text) { return text.size() >= 4 && IsNumber(text); }
bool IsBuild(std::string_view part) { return ConsumePrefix(part, "cl_") && IsNumber(part); }
bool IsBeforeOrAfter(std::string_view part) {
  return part.starts_with("before_") || part.starts_with("after_");
}

// Whether it is a stage that has no pass number. A number before it belongs to the module's name.
bool IsNamedStage(std::string_view part) {
  return PhaseOf(part) != Phase::kPass &&
         (PhaseOf(part) != Phase::kMidPipeline || part == "after_spmd_partitioner" ||
          part == "before_config_assignment");
}

// Returns how many of the last dotted parts name a stage.
size_t StageLength(Parts parts) {
  const auto from_end = [&](size_t i) { return i <= parts.size() ? parts[parts.size() - i] : ""; };
  const std::string_view last = from_end(1);
  // "sm_8.0_gpu_after_optimizations" has a dot of its own.
  if (last.ends_with("_after_optimizations"))
    return IsDigit(last[0]) && from_end(2).starts_with("sm_") ? 2 : 1;
  if (!IsBeforeOrAfter(last) || Contains(last, "after_optimizations-")) return 0;
  // SSSS.PIPELINE.after_A.before_B, where a pipeline's name can hold dots.
  if (last.starts_with("before_") && from_end(2).starts_with("after_")) {
    for (size_t length = 4; length <= parts.size(); ++length) {
      if (IsPassNumber(from_end(length))) return length;
    }
  }
  if (IsNamedStage(last)) return 1;
  if (IsPassNumber(from_end(3)) && !IsBuild(from_end(2))) return 3;  // SSSS.PASS.STEP
  return Contains(last, "-") ? 0 : 1;
}

// Takes `.snapshot.RUN.pb` or `.execution_RUN.hlo_*snapshot.*` off the name.
bool ConsumeSnapshotSuffix(std::string_view& name, DumpFileName& file) {
  if (!name.ends_with(".pb") && !name.ends_with("snapshot.txt")) return false;
  for (const std::string_view marker : {".snapshot.", ".execution_"}) {
    const size_t start = name.rfind(marker);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = name.substr(start + marker.size());
    const std::optional<int64_t> run = ParseInteger(rest.substr(0, rest.find('.')));
    if (!run || name.ends_with(".hlo.pb")) continue;
    file.role = DumpRole::kSnapshot;
    file.run = *run;
    name = name.substr(0, start);
    return true;
  }
  return false;
}

bool ConsumeRoleSuffix(std::string_view& name, DumpFileName& file) {
  return ConsumeSnapshotSuffix(name, file) || std::ranges::any_of(kSuffixes, [&](const auto& row) {
           file.role = row.second;
           return ConsumeSuffix(name, row.first);
         });
}

// Returns `text` without a final `separator` and number.
std::string_view WithoutNumber(std::string_view text, char separator) {
  const size_t at = text.rfind(separator);
  return at != std::string_view::npos && at > 0 && IsNumber(text.substr(at + 1))
             ? text.substr(0, at)
             : text;
}

}  // namespace

std::optional<DumpFileName> ParseDumpFileName(std::string_view name) {
  DumpFileName file{};
  ConsumeCompressionSuffix(name);
  if (const size_t dot = name.find('.');
      dot != std::string_view::npos && IsNumber(name.substr(0, dot))) {
    file.time = ParseInteger(name.substr(0, dot));
    name.remove_prefix(dot + 1);
  }
  if (!ConsumePrefix(name, "module_") || !ConsumeRoleSuffix(name, file)) return std::nullopt;

  const std::vector<std::string_view> all = Split(name, '.');
  Parts parts = all;
  // TensorFlow's client puts the module's name where the id belongs.
  file.id = ParseInteger<uint64_t>(parts[0]);
  if (file.id) parts = parts.subspan(1);
  if (file.role != DumpRole::kSnapshot && file.role != DumpRole::kOptions) {
    const size_t length = StageLength(parts);
    if (length == 0) return std::nullopt;
    file.stage = Join(parts.last(length), ".");
    parts = parts.first(parts.size() - length);
  }
  if (!parts.empty() && IsBuild(parts.back())) {
    file.build = parts.back();
    parts = parts.first(parts.size() - 1);
  }
  file.module = Join(parts, ".");
  return file;
}

bool IsFolderOfVariants(std::string_view path) {
  return path.ends_with(".xz") && ParseDumpFileName(BaseName(path));
}

std::string_view DumpedNameOf(std::string_view path) {
  return BaseName(IsFolderOfVariants(DirectoryName(path)) ? DirectoryName(path) : path);
}

std::optional<DumpFileName> ParseStablehloPath(std::string_view path) {
  std::string_view name = BaseName(path);
  ConsumeCompressionSuffix(name);
  const bool is_of_xla = name == "module.mlir";
  if (is_of_xla) name = BaseName(DirectoryName(path));
  if (!ConsumePrefix(name, is_of_xla ? "module_" : "jax_ir")) return std::nullopt;
  if (!is_of_xla && !ConsumeSuffix(name, ".mlir") && !ConsumeSuffix(name, ".mlirbc"))
    return std::nullopt;
  // The last word of JAX's file name says what the program was dumped for.
  if (!is_of_xla) name = name.substr(0, name.rfind('_'));
  const size_t id_end = name.find(is_of_xla ? '.' : '_');
  const std::optional<uint64_t> id = ParseInteger<uint64_t>(name.substr(0, id_end));
  if (!id || id_end == std::string_view::npos) return std::nullopt;
  return DumpFileName{.role = DumpRole::kText,
                      .id = id,
                      .module = std::string(name.substr(id_end + 1)),
                      .stage = std::string(kStablehloStage)};
}

std::string StablehloPathOf(std::string_view folder, uint64_t id, std::string_view module) {
  return JoinPath(folder,
                  Cat("module_", absl::Dec(id, absl::kZeroPad4), ".", module, "/module.mlir"));
}

Phase PhaseOf(std::string_view stage) {
  if (stage == "before_optimizations" || stage == kStablehloStage) return Phase::kInput;
  if (IsPassNumber(stage.substr(0, stage.find('.')))) return Phase::kPass;
  if (stage.ends_with("after_optimizations_before_buffer_assignment"))
    return Phase::kBeforeAssignment;
  if (stage.ends_with("after_optimizations")) return Phase::kOptimized;
  if (stage.ends_with("after_optimizations_after_buffer_assignment"))
    return Phase::kAfterAssignment;
  return stage == "after_codegen" ? Phase::kAfterCodegen : Phase::kMidPipeline;
}

// `SSSS.PIPELINE.after_PASS.before_NEXT` is the state after PASS. Unchanged states are not dumped.
std::string PassOf(std::string_view stage) {
  if (PhaseOf(stage) == Phase::kOptimized) return "(the last passes)";
  if (PhaseOf(stage) != Phase::kPass) return Cat("(up to ", stage, ")");
  const std::vector<std::string_view> parts = Split(stage, '.');
  std::string_view pass = parts[parts.size() - 2];
  if (parts.size() == 3 || !ConsumePrefix(pass, "after_")) return Cat(parts[1], ": ", parts.back());
  return pass == "pipeline-start" ? Cat("(before ", parts[1], ")") : std::string(pass);
}

std::string_view PipelineOf(std::string_view stage) {
  const std::vector<std::string_view> parts = Split(stage, '.');
  return PhaseOf(stage) == Phase::kPass && parts.size() > 1 ? parts[1] : std::string_view();
}

std::string FunctionName(std::string_view module) {
  std::string_view name = WithoutNumber(module, '.');
  name = name.substr(0, name.find("__Xla"));
  if (!name.starts_with("a_inference_")) return std::string(name);
  ConsumeSuffix(name, "__");
  return std::string(WithoutNumber(name, '_'));
}

bool IsNameOfFusion(std::string_view module) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"fused_", "wrapped_", "gemm_fusion", "triton_", "fusion", "extracted"});
  return WithoutNumber(module, '.').ends_with("_fusion") ||
         std::ranges::any_of(kStarts,
                             [&](std::string_view start) { return module.starts_with(start); });
}

bool IsAnonymous(std::string_view function) {
  return function.empty() || Contains(function, "_lambda") || Contains(function, "_unnamed_") ||
         function == "jit__unknown" || function == "SyncTensorsGraph" || function == "IrToHlo" ||
         function == "ReplicateShardedData";
}

}  // namespace xlatool
