#include "skeleton.h"

#include "document/messages.h"
#include "literal/proto.h"
#include "message/view.h"
#include "message/wire_writer.h"

namespace xlatool {
namespace {

// Copies a snapshot record by record, inserting `contents`. If that is null, it makes the skeleton.
class Rewriter {
 public:
  Rewriter(const Message& snapshot, const SkeletonContents* contents)
      : window_(snapshot.bytes), out_(snapshot.bytes.name()), contents_(contents) {}

  absl::StatusOr<Bytes> Run(const MessageType& type) {
    if (type.Find("partitions"))
      partitions_ = MessageView(window_, type).Payloads("partitions").size();
    CopyMessage({0, window_.bytes().size()}, type);
    RETURN_IF_ERROR(window_.status());
    return out_.Finish();
  }

 private:
  Bytes At(Range range) { return window_.bytes().Slice(range.begin, range.size()); }

  void CopyMessage(Range range, const MessageType& type) {
    size_t arguments = 0;
    CopyRecords(window_, range, out_, [&](const WireRecord& record) {
      const Field* field = type.Find(record.number);
      if (!field || !field->message || record.type != WireType::kBytes) return false;
      if (field->name == "hlo_module") {
        out_.Embed(record.number, contents_ ? contents_->module : Bytes());
      } else if (field->name == "hlo" || field->name == "partitions") {
        out_.Begin(record.number);
        CopyMessage(record.payload, *field->message);
        out_.End();
        partition_ += field->repeated;
      } else if (field->name == "arguments" || (field->name == "result" && record.value > 0)) {
        CopyValue(record,
                  field->repeated ? ArgumentName(partition_, partitions_, arguments++) : "result");
      } else {
        return field->name == "buffer_assignment" && contents_ &&
               !contents_->keep_buffer_assignment;
      }
      return true;
    });
  }

  void CopyValue(const WireRecord& record, const std::string& name) {
    if (!contents_) return CopyLiteral(record, name, nullptr);
    if (const auto value = contents_->values.find(name); value != contents_->values.end())
      CopyLiteral(record, name, &value->second);
  }

  static bool SameDimsAndOrder(const Shape& a, const Shape& b) {
    return a.type == b.type && a.dims == b.dims && a.dynamic == b.dynamic &&
           a.minor_to_major() == b.minor_to_major() &&
           std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                      SameDimsAndOrder);
  }

  void CopyLiteral(const WireRecord& literal, const std::string& name, const Literal* value) {
    const absl::StatusOr<Shape> shape = DeclaredShape(At(literal.payload));
    if (!shape.ok()) return window_.Fail(shape.status());
    const bool is_unchanged = !contents_ || (contents_->untouched.contains(name) &&
                                             (!value || SameDimsAndOrder(*shape, value->shape)));
    if (shape->is_dynamic() && is_unchanged) return out_.Embed(literal.number, At(literal.payload));
    if (value && (shape->is_dynamic() || !SameDimsAndOrder(*shape, value->shape))) {
      const absl::StatusOr<Bytes> fresh = EncodeLiteralProto(*value);
      window_.Fail(fresh.status());
      return out_.Embed(literal.number, fresh.value_or(Bytes()));
    }
    const uint32_t data_number = shape->is_array() ? LiteralDataField(*shape->type).number : 0;
    const uint32_t element_number = BuiltinType("xla.LiteralProto").Number("tuple_literals");
    bool data_pending = value && shape->is_array();
    const auto write_data = [&] {
      if (std::exchange(data_pending, false)) window_.Fail(WriteLiteralData(*value, out_));
    };
    size_t element = 0;
    out_.Begin(literal.number);
    CopyRecords(window_, literal.payload, out_, [&](const WireRecord& record) {
      if (record.number > data_number) write_data();
      if (record.number != element_number || record.type != WireType::kBytes ||
          element >= shape->children.size())
        return record.number == data_number;
      CopyLiteral(record, Cat(name, ".", element), value ? &value->children[element] : nullptr);
      ++element;
      return true;
    });
    write_data();
    out_.End();
  }

  Window window_;
  WireWriter out_;
  const SkeletonContents* contents_;
  size_t partition_ = 0, partitions_ = 1;
};

}  // namespace

absl::StatusOr<Bytes> MakeSkeleton(const Message& snapshot) {
  return Rewriter(snapshot, nullptr).Run(BuiltinType(snapshot.type->name));
}

absl::StatusOr<Bytes> FillSkeleton(const Message& skeleton, const SkeletonContents& contents) {
  return Rewriter(skeleton, &contents).Run(BuiltinType(skeleton.type->name));
}

}  // namespace xlatool
