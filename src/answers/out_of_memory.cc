#include "answers/out_of_memory.h"

#include <map>

#include "memory/sizes.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

using Remedy = OutOfMemoryAnswer::Remedy;

std::vector<Remedy> Remedies(const ReportedBuffer& buffer, const Padding& padding) {
  std::vector<Remedy> remedies;
  const auto add = [&](std::string change, const Shape& shape) {
    const std::optional<int64_t> bytes = PaddedBytes(shape);
    if (bytes && bytes < buffer.bytes)
      remedies.push_back({std::move(change), *bytes, *buffer.bytes - *bytes});
  };
  if (buffer.smaller_operand)
    add("its operand's layout, " + ShapeTextWithLayout(*buffer.smaller_operand),
        *buffer.smaller_operand);
  if (padding.better) {
    add(Cat("dimension ", padding.better->minor_to_major()[0], " last, as in ",
            ShapeTextWithLayout(*padding.better)),
        *padding.better);
  }
  if (Shape narrow = buffer.sized_shape.value_or(Shape());
      narrow.layout && narrow.layout->element_bits > int64_t{8} * narrow.type->bytes()) {
    narrow.layout->element_bits = 0;
    add(Cat("an 8-bit type in place of ", narrow.type->name), narrow);
  }
  return remedies;
}

// A refused request says nothing of its purpose, but a warning may show that it is an argument's.
std::string NextStep(const Failure& failure, const OomLog& log) {
  const std::string_view usual = AdviceFor(failure.kind).next_step;
  for (const OomReport& report : log.warnings) {
    const Failure& warning = report.failure;
    if (failure.kind == FailureKind::kPool && warning.kind == FailureKind::kArguments &&
        failure.needed_bytes && warning.needed_bytes >= failure.needed_bytes)
      return Cat("The log warns that the arguments and results alone take ",
                 HumanBytes(*warning.needed_bytes), ", which is past the limit. ",
                 AdviceFor(warning.kind).next_step, " ", usual);
  }
  return std::string(usual);
}

std::string SpaceText(const std::string& space) {
  if (space.empty()) return "memory";
  return space == "host" || space == "shared" ? Cat(space, " memory") : Upper(space);
}

}  // namespace

std::string ShortfallText(const Failure& failure) {
  const std::string space = SpaceText(failure.space);
  if (!failure.needed_bytes) return Cat("ran out of ", space, "; the text gives no total");
  const std::string needed = Cat("needed ", HumanBytes(*failure.needed_bytes), " of ", space);
  if (!failure.available_bytes) return Cat(needed, "; the text does not say how much there was");
  if (failure.has_compilers_limit)
    return Cat(needed, ", and the compiler's limit was ", HumanBytes(*failure.available_bytes));
  const int64_t lack = *failure.needed_bytes - *failure.available_bytes;
  return Cat(needed, " and had ", HumanBytes(*failure.available_bytes),
             lack > 0 ? Cat(", ", HumanBytes(lack), " too little") : "");
}

OutOfMemoryAnswer ExplainOutOfMemory(const std::string& path, const OomLog& log) {
  OutOfMemoryAnswer answer;
  for (const OomReport& report : log.reports) {
    answer.errors.push_back({report.failure, report.occurrences, NextStep(report.failure, log)});
    OutOfMemoryAnswer::Error& error = answer.errors.back();
    for (const ReportedBuffer& buffer : report.buffers) {
      const Padding padding = ExplainPadding(buffer.sized_shape.value_or(Shape()));
      const bool is_tile_assumed = buffer.sized_shape && buffer.sized_shape != buffer.shape;
      error.buffers.push_back({buffer, padding, is_tile_assumed, Remedies(buffer, padding)});
      const int64_t bytes = buffer.bytes.value_or(0);
      error.buffer_bytes = AddBytes(error.buffer_bytes, bytes);
      error.padding_bytes = AddBytes(
          error.padding_bytes, std::max<int64_t>(bytes - buffer.unpadded_bytes.value_or(bytes), 0));
    }
  }
  std::map<FailureKind, Failure> last;
  for (const OomReport& warning : log.warnings) last[warning.failure.kind] = warning.failure;
  for (auto& [kind, failure] : last) answer.logged_warnings.push_back(std::move(failure));
  if (log.is_interleaved)
    answer.warnings.push_back(
        Cat(path, ": the lines of several processes are mixed without a prefix that tells them ",
            "apart, so only sizes, and the shapes that fit them, are kept"));
  if (log.has_more) answer.warnings.push_back(Cat(path, ": has more distinct reports than these"));
  return answer;
}

}  // namespace xlatool
