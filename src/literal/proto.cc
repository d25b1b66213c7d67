#include "literal/proto.h"

#include <algorithm>

#include "io/spool.h"
#include "literal/element.h"
#include "literal/field_data.h"
#include "literal/reorder.h"
#include "message/view.h"
#include "shape/proto.h"
#include "shape/tensorflow.h"
#include "shape/text.h"

namespace xlatool {
namespace {

const MessageType& LiteralType() {
  static const MessageType& type = BuiltinType("xla.LiteralProto");
  return type;
}

// `declared` is the shape that the enclosing tuple states for this element, if any.
absl::StatusOr<Literal> ReadLiteral(const MessageView& view, const Shape* declared,
                                    uint64_t offset) {
  const auto error = [&](const auto&... cause) {
    return view.window().bytes().ErrorAtByte(offset, Cat(cause...));
  };
  RETURN_IF_ERROR(view.window().status());
  if (!view.fits()) return error("not a valid LiteralProto");
  if (!view.Has("shape")) return error("this LiteralProto has no shape");
  ASSIGN_OR_RETURN(const std::string shape_bytes, view.Payload("shape").ReadAll());
  const absl::StatusOr<Shape> shape = DecodeShape(shape_bytes);
  if (!shape.ok()) return error(shape.status().message());
  if (declared && (declared->type != shape->type || declared->dims != shape->dims)) {
    return error("this element is ", ShapeText(*shape), ", but its tuple declares ",
                 ShapeText(*declared));
  }
  if (shape->type->category == Category::kToken) return Literal{*shape};
  if (shape->is_array() && !shape->is_unbounded()) {
    const FieldRuns field = view.Get(LiteralDataField(*shape->type).name);
    ASSIGN_OR_RETURN(Bytes data, FieldData(view, field, *shape->type, Product(shape->dims)));
    return MakeArray(*shape, std::move(data), view.Integers("dynamic_sizes"));
  }
  if (!shape->is_tuple()) return error("a value cannot have the shape ", ShapeText(*shape));
  std::vector<Literal> children;
  const FieldRuns elements = view.Get("tuple_literals");
  ValueCursor cursor(view, elements);
  for (Value value; cursor.Next(value);) {
    const Shape* part =
        children.size() < shape->children.size() ? &shape->children[children.size()] : nullptr;
    ASSIGN_OR_RETURN(children.emplace_back(),
                     ReadLiteral(view.Enter(*elements.field, value), part, value.ranges[0].begin));
  }
  if (children.size() != shape->children.size()) {
    return error("the shape has ", Count(static_cast<int64_t>(shape->children.size()), "element"),
                 ", but the tuple has ", children.size());
  }
  return MakeTuple(std::move(children));
}

absl::Status WriteLiteral(const Literal& literal, WireWriter& out) {
  const MessageType& type = LiteralType();
  out.String(type.Number("shape"), EncodeShape(literal.shape));
  for (const Literal& child : literal.children) {
    out.Begin(type.Number("tuple_literals"));
    RETURN_IF_ERROR(WriteLiteral(child, out));
    out.End();
  }
  if (!literal.shape.is_array()) return absl::OkStatus();
  RETURN_IF_ERROR(WriteLiteralData(literal, out));
  if (literal.shape.is_dynamic()) {
    out.Begin(type.Number("dynamic_sizes"));
    for (const int64_t size : literal.sizes) AppendVarint(out.buffer(), size);
    out.End();
  }
  return absl::OkStatus();
}

std::string_view TensorValueField(const ElementType& type) {
  if (type.category == Category::kPred) return "bool_val";
  if (type.is_complex()) return type.bits == 64 ? "scomplex_val" : "dcomplex_val";
  if (type.name == "f64") return "double_val";
  if (type.name == "f32") return "float_val";
  if (type.is_float()) return type.bits == 16 ? "half_val" : "float8_val";
  if (type.category == Category::kUnsigned && type.bits >= 32)
    return type.bits == 64 ? "uint64_val" : "uint32_val";
  return type.bits == 64 ? "int64_val" : "int_val";
}

}  // namespace

const Field& LiteralDataField(const ElementType& type) {
  return *LiteralType().Find(Cat(type.name, "s"));
}

absl::StatusOr<Literal> ReadLiteralProto(const Bytes& proto) {
  Window window(proto);
  return ReadLiteral(MessageView(window, LiteralType()), nullptr, 0);
}

absl::Status WriteLiteralData(const Literal& array, WireWriter& out) {
  const ElementType& type = array.type();
  const Field& field = LiteralDataField(type);
  out.Begin(field.number);
  if (WireTypeOf(field.kind) != WireType::kVarint) {
    out.Splice(array.data);
  } else {
    for (uint64_t at = 0; at < array.data.size() && out.status().ok(); at += kMiB) {
      ASSIGN_OR_RETURN(const std::string block, array.data.Slice(at, kMiB).ReadAll());
      // A short HLO text can stand for gigabytes of zeros, so those are not stored.
      if (block.size() == kMiB && block[0] == 0 &&
          std::memcmp(block.data(), &block[1], kMiB - 1) == 0) {
        out.Splice(Repeat({'\0'}, kMiB / type.bytes()));
        continue;
      }
      for (size_t i = 0; i < block.size(); i += type.bytes())
        AppendVarint(out.buffer(), IntegerValue(type, LoadBits(type, &block[i])));
      out.Spill();
    }
  }
  out.EndUnlessEmpty();
  return out.status();
}

absl::StatusOr<Shape> DeclaredShape(const Bytes& proto) {
  Window window(proto);
  ASSIGN_OR_RETURN(const std::string wire,
                   MessageView(window, LiteralType()).Payload("shape").ReadAll());
  return In(proto.name(), DecodeShape(wire));
}

bool HasOnlyShapes(const Bytes& proto) {
  constexpr uint64_t kLongestShape = 64 * kKiB;
  if (proto.size() > kLongestShape) return false;
  Window window(proto);
  bool has_data = false;
  static const uint32_t kShapeNumber = LiteralType().Number("shape");
  ForEachRecord(window, {0, proto.size()},
                [&](const WireRecord& record) { has_data |= record.number != kShapeNumber; });
  if (has_data) return false;
  bool has_elements = false;
  const Shape shape = DeclaredShape(proto).value_or(Shape());
  ForEachLeaf(shape, [&](const Shape& leaf, const Index&) {
    has_elements |= leaf.is_array() && Product(leaf.dims) != 0;
  });
  return has_elements;
}

absl::StatusOr<Bytes> EncodeLiteralProto(const Literal& literal) {
  std::string name;
  ForEachArray(literal, [&](const Literal& array, const Index&) { name = array.data.name(); });
  WireWriter out(name);
  RETURN_IF_ERROR(WriteLiteral(literal, out));
  return out.Finish();
}

absl::StatusOr<std::optional<Literal>> ReadTensorProto(const Bytes& proto) {
  Window window(proto);
  const MessageView view(window, BuiltinType("tensorflow.TensorProto"));
  if (!view.fits()) return proto.ErrorAtByte(view.damage_offset(), "not a valid TensorProto");
  const ElementType* type =
      ElementTypeOf(static_cast<int>(view.Integer("dtype"))).value_or(nullptr);
  if (!type) return std::nullopt;
  const MessageView tensor_shape = view.Child("tensor_shape");
  const FieldRuns dim = tensor_shape.Get("dim");
  Index dims;
  ValueCursor cursor(tensor_shape, dim);
  for (Value value; cursor.Next(value);)
    dims.push_back(tensor_shape.Enter(*dim.field, value).Integer("size"));
  const Shape shape = ArrayShape(*type, dims);
  if (const absl::Status valid = Validate(shape); !valid.ok())
    return proto.ErrorAtByte(0, Cat("invalid tensor_shape: ", valid.message()));
  if (view.Has("tensor_content")) return MakeArray(shape, view.Payload("tensor_content"));

  // The last value of a short list repeats, and an empty list stands for zeros.
  ASSIGN_OR_RETURN(const uint64_t needed, DataBytes(shape));
  ASSIGN_OR_RETURN(Bytes data,
                   FieldData(view, view.Get(TensorValueField(*type)), *type, std::nullopt));
  if (data.size() < needed && data.size() % type->bytes() == 0) {
    RETURN_IF_ERROR(CheckTempBytes(needed, proto.name()));
    ASSIGN_OR_RETURN(std::string last,
                     data.Slice(data.empty() ? 0 : data.size() - type->bytes()).ReadAll());
    last.resize(type->bytes());
    data = Concatenate({data, Repeat(last, needed - data.size())}, proto.name());
  }
  return MakeArray(shape, data);
}

absl::StatusOr<Bytes> EncodeTensorProto(const Literal& array) {
  if (array.type().tensorflow.empty())
    return Unsupported("TensorFlow has no type for ", ShapeText(array.shape));
  const MessageType& tensor = BuiltinType("tensorflow.TensorProto");
  const MessageType& shape = *tensor.Find("tensor_shape")->message;
  WireWriter out(array.data.name());
  ASSIGN_OR_RETURN(const int data_type, ParseDataType(array.type().tensorflow));
  out.Varint(tensor.Number("dtype"), data_type);
  out.Begin(tensor.Number("tensor_shape"));
  for (const int64_t size : array.sizes) {
    out.Begin(shape.Number("dim"));
    if (size != 0) out.Varint(shape.Find("dim")->message->Number("size"), size);
    out.End();
  }
  out.End();
  if (array.count() > 0) out.Embed(tensor.Number("tensor_content"), RowMajor(array).data);
  return out.Finish();
}

}  // namespace xlatool
