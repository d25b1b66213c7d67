#include "hlo/analysis/lineage.h"

#include <algorithm>
#include <array>

#include "hlo/analysis/source.h"
#include "hlo/ir/stack_frames.h"

namespace xlatool {
namespace {

// These come and go with shapes and types, and say nothing of the function.
constexpr auto kPlumbing = std::to_array<Op>(
    {Op::kBitcast, Op::kBroadcast, Op::kConstant, Op::kConvert, Op::kCopy, Op::kFusion,
     Op::kGetTupleElement, Op::kParameter, Op::kReshape, Op::kTuple});

constexpr double kLeastLikeness = 0.7;

}  // namespace

Lineage::Lineage(const Module& module) {
  ForEachPlace(module, [&](Place, const Instruction& instruction) {
    if (std::ranges::count(kPlumbing, instruction.op()) == 0)
      ++opcodes_[std::string(instruction.opcode->name)];
  });
  const UsedFrames frames(module);
  const xla::StackFrameIndexProto& tables = frames.tables();
  for (const auto& location : tables.file_locations()) {
    const std::string& file = tables.file_names(location.file_name_id() - 1);
    if (tables.function_names(location.function_name_id() - 1).ends_with("<lambda>") &&
        !IsInstalled(file))
      lambdas_.insert(Cat(file, ":", location.line(), ":", location.column()));
  }
}

bool Lineage::IsSameFunction(const Lineage& other) const {
  if (!lambdas_.empty() && !other.lambdas_.empty()) return lambdas_ == other.lambdas_;
  return Likeness(other) >= kLeastLikeness;
}

double Lineage::Likeness(const Lineage& other) const { return Overlap(opcodes_, other.opcodes_); }

double Overlap(const std::map<std::string, int64_t, std::less<>>& a,
               const std::map<std::string, int64_t, std::less<>>& b) {
  int64_t shared = 0, total = 0;
  for (const auto& [key, count] : a) {
    total += count;
    if (const auto other = b.find(key); other != b.end()) shared += std::min(count, other->second);
  }
  for (const auto& [key, count] : b) total += count;
  return total == 0 ? 1 : static_cast<double>(shared) / static_cast<double>(total - shared);
}

}  // namespace xlatool
