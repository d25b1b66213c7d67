#include "pasted_report.h"

#include "memory/profile.h"
#include "shape/padding.h"
#include "shape/size.h"
#include "shape/text.h"

namespace xlatool {
namespace {

struct Remedy {
  std::string change;
  int64_t bytes;
};

std::vector<Remedy> Remedies(const ReportedBuffer& buffer, const Padding& padding) {
  std::vector<Remedy> remedies;
  const auto add = [&](std::string change, const Shape& shape) {
    const int64_t bytes = PaddedBytes(shape).value_or(buffer.bytes);
    if (bytes < buffer.bytes) remedies.push_back({std::move(change), bytes});
  };
  if (buffer.leaner_operand)
    add("its operand's layout, " + ShapeTextWithLayout(*buffer.leaner_operand),
        *buffer.leaner_operand);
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

Json Explain(size_t number, const ReportedBuffer& buffer, Report& report) {
  const Padding padding = ExplainPadding(buffer.sized_shape.value_or(Shape()));
  const bool assumed = buffer.sized_shape && buffer.sized_shape != buffer.shape;
  const std::string shape = buffer.shape ? ShapeTextWithLayout(*buffer.shape) : "";
  report.Line(Cat(number, ". ", HumanBytes(buffer.bytes), "  ",
                  shape.empty() ? Cat(buffer.label.substr(0, 60), " (no shape)") : shape),
              Color::kBold);
  if (!buffer.source.empty() || !buffer.op_name.empty()) {
    report.Line(Cat("   from ", buffer.source,
                    buffer.source.empty() || buffer.op_name.empty() ? "" : ", ", buffer.op_name));
  }
  if (!padding.causes.empty()) {
    report.Line(Cat("   ", HumanBytes(buffer.unpadded_bytes.value_or(0)), " of data: ",
                    Join(padding.causes, "; "), assumed ? ", assuming the tile T(8,128)" : ""),
                Color::kYellow);
  }
  Json::Array remedies;
  for (const Remedy& remedy : Remedies(buffer, padding)) {
    report.Line(Cat("   save ", HumanBytes(buffer.bytes - remedy.bytes), " with ", remedy.change),
                Color::kGreen);
    remedies.push_back(Json()
                           .Add("change", remedy.change)
                           .Add("bytes", remedy.bytes)
                           .Add("saved_bytes", buffer.bytes - remedy.bytes));
  }

  Json row;
  row.Add("bytes", buffer.bytes)
      .Add("unpadded_bytes", buffer.unpadded_bytes)
      .Add("shape", NullIfEmpty(shape))
      .Add("source", NullIfEmpty(buffer.source));
  row.Add("op_name", NullIfEmpty(buffer.op_name))
      .Add("label", NullIfEmpty(buffer.label))
      .Add("kind", NullIfEmpty(buffer.kind));
  return row.Add("assumed_tile", assumed ? Json("T(8,128)") : Json())
      .Add("padded_dimensions", PaddedDimensionsJson(padding))
      .Add("remedies", std::move(remedies));
}

}  // namespace

void ExplainReport(const OomReport& pasted, Report& report) {
  if (!pasted.headline.empty()) report.Line(pasted.headline);
  Json::Array buffers;
  int64_t total = 0, padding = 0;
  for (const ReportedBuffer& buffer : pasted.buffers) {
    buffers.push_back(Explain(buffers.size() + 1, buffer, report));
    total = AddBytes(total, buffer.bytes);
    padding = AddBytes(
        padding, std::max<int64_t>(buffer.bytes - buffer.unpadded_bytes.value_or(buffer.bytes), 0));
  }
  report.Line(Cat(HumanBytes(total), " in ", Count(static_cast<int64_t>(buffers.size()), "buffer"),
                  padding > 0 ? Cat(", of which ", HumanBytes(padding), " is padding") : ""));
  report.Row(Json().Add("basis", "report").Add("buffers", std::move(buffers)));
}

}  // namespace xlatool
