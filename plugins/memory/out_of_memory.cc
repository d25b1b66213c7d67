// Describes an out-of-memory error: what was needed and what there was, what that means, what each
// buffer wastes, and the next step.
#include "descriptions.h"
#include "shape/text.h"

namespace xlatool {
namespace {

Description DescribeBuffer(size_t number, const OutOfMemoryAnswer::Buffer& buffer) {
  const ReportedBuffer& reported = buffer.reported;
  const std::string shape = reported.shape ? ShapeTextWithLayout(*reported.shape) : "";
  Description out;
  out.Add(Record()
              .Add({"bytes"}, reported.bytes)
              .Add({"unpadded_bytes"}, reported.unpadded_bytes)
              .Add({"shape"}, shape)
              .Add({"source"}, reported.source)
              .Add({"op_name"}, reported.op_name)
              .Add({"label"}, reported.label)
              .Add({"kind"}, reported.kind)
              .Add({"assumed_tile"}, buffer.is_tile_assumed ? "T(8,128)" : "")
              .Add({"padded_dimensions"}, PaddedDimensionsJson(buffer.padding)));
  out.Show(Cat(number, ". ", reported.bytes ? HumanBytes(*reported.bytes) : "(no size)", "  ",
               shape.empty() ? reported.label : shape),
           Tone::kHeading, Description::Text::Overflow::kCut);
  const bool has_both = !reported.source.empty() && !reported.op_name.empty();
  if (!reported.source.empty() || !reported.op_name.empty())
    out.Show(Cat("   from ", reported.source, has_both ? ", " : "", reported.op_name));
  if (!buffer.padding.causes.empty())
    out.Show(Cat("   ", HumanBytes(reported.unpadded_bytes.value_or(0)),
                 " of data: ", Join(buffer.padding.causes, "; "),
                 buffer.is_tile_assumed ? ", assuming the tile T(8,128)" : ""),
             Tone::kCaution);
  std::vector<Description> remedies;
  for (const auto& [change, bytes, saved_bytes] : buffer.remedies) {
    remedies.emplace_back()
        .Add("change", change)
        .Add("bytes", bytes)
        .Add("saved_bytes", saved_bytes)
        .Show(Cat("   save ", HumanBytes(saved_bytes), " with ", change), Tone::kGood);
  }
  return std::move(out.AddList("remedies", std::move(remedies)));
}

Description DescribeFailure(const Failure& failure) {
  Description out;
  out.Add("kind", AdviceFor(failure.kind).name)
      .Add("needed_bytes", failure.needed_bytes)
      .Add("available_bytes", failure.available_bytes);
  return out;
}

}  // namespace

Description DescribeOutOfMemory(const OutOfMemoryAnswer& answer, size_t number,
                                bool with_warnings) {
  const OutOfMemoryAnswer::Error& error = answer.errors[number];
  const Failure& failure = error.failure;
  const FailureAdvice& advice = AdviceFor(failure.kind);
  Description out = DescribeFailure(failure);
  out.Add("basis", "report")
      .Add("space", NullIfEmpty(failure.space))
      .Add("message", NullIfEmpty(failure.message))
      .Add("occurrences", error.occurrences)
      .Say(Cat("It ", ShortfallText(failure), ".",
               error.occurrences > 1 ? Cat(" The log says so ", error.occurrences, " times.") : ""),
           Tone::kHeading);
  Json figures = Json::Object();
  for (const ReportedFigure& figure : failure.figures) figures.Add(figure.name, figure.bytes);
  if (!failure.figures.empty())
    out.Say("  " + Join(failure.figures, ", ", [](const ReportedFigure& figure) {
              return Cat(figure.name, " ", HumanBytes(figure.bytes));
            }));
  out.Add("figures", std::move(figures)).Add("meaning", advice.meaning).Say(Cat(advice.meaning));

  std::vector<Description> buffers;
  for (const OutOfMemoryAnswer::Buffer& buffer : error.buffers)
    buffers.push_back(DescribeBuffer(buffers.size() + 1, buffer));
  out.AddList("buffers", std::move(buffers));
  if (error.buffers.size() > 1 && error.buffer_bytes > 0)
    out.Say(Cat(HumanBytes(error.buffer_bytes), " in ", Count(std::ssize(error.buffers), "buffer"),
                error.padding_bytes > 0
                    ? Cat(", of which ", HumanBytes(error.padding_bytes), " is padding")
                    : ""));
  out.Add("next_step", error.next_step).Say(Cat("Next: ", error.next_step), Tone::kGood);

  std::vector<Description> warnings;
  for (const Failure& warning : answer.logged_warnings) {
    warnings.push_back(DescribeFailure(warning));
    if (with_warnings) warnings.back().Say("The log also warns: " + warning.message, Tone::kAside);
  }
  out.AddList("warnings", std::move(warnings));
  if (with_warnings) {
    for (const std::string& warning : answer.warnings) out.Warn(warning);
  }
  return out;
}

}  // namespace xlatool
