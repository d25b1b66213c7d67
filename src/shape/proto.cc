#include "shape/proto.h"

#include <algorithm>

#include "message/generated.h"
#include "proto/xla/shape.pb.h"

namespace xlatool {
namespace {

absl::StatusOr<Shape> Convert(const xla::ShapeProto& proto);

absl::StatusOr<Layout> ConvertLayout(const xla::LayoutProto& proto) {
  Layout layout{.minor_to_major = ToIndex(proto.minor_to_major()),
                .tail_alignment = proto.tail_padding_alignment_in_elements() == 0
                                      ? 1
                                      : proto.tail_padding_alignment_in_elements(),
                .index_type = FindElementType(proto.index_primitive_type()),
                .pointer_type = FindElementType(proto.pointer_primitive_type()),
                .element_bits = proto.element_size_in_bits(),
                .memory_space = proto.memory_space(),
                .metadata_prefix_bytes = proto.dynamic_shape_metadata_prefix_bytes()};
  for (const xla::TileProto& tile : proto.tiles())
    layout.tiles.push_back(ToIndex(tile.dimensions()));
  for (const xla::SplitConfigProto& split : proto.split_configs()) {
    layout.splits.push_back({split.dimension(), ToIndex(split.split_indices())});
  }
  if (proto.has_physical_shape()) {
    ASSIGN_OR_RETURN(layout.physical_shape.emplace_back(), ShapeFromProto(proto.physical_shape()));
  }
  return layout;
}

absl::StatusOr<Shape> Convert(const xla::ShapeProto& proto) {
  Shape shape{FindElementType(proto.element_type())};
  if (!shape.type) return Error("the element type ", proto.element_type(), " is unknown");
  if (shape.is_tuple() || shape.type->category == Category::kBuffer) {
    for (const xla::ShapeProto& child : proto.tuple_shapes()) {
      ASSIGN_OR_RETURN(shape.children.emplace_back(), Convert(child));
    }
  }
  if (!shape.is_array()) return shape;
  shape.dims = ToIndex(proto.dimensions());
  shape.dynamic.assign(proto.is_dynamic_dimension().begin(), proto.is_dynamic_dimension().end());
  shape.dynamic.resize(shape.dims.size());
  // Old files mark "no layout" with an empty one.
  if (proto.has_layout() && (shape.dims.empty() || !proto.layout().minor_to_major().empty())) {
    ASSIGN_OR_RETURN(shape.layout, ConvertLayout(proto.layout()));
  }
  return shape;
}

void LayoutToProto(const Layout& layout, xla::LayoutProto& proto) {
  const auto number = [](const ElementType* type) {
    return static_cast<xla::PrimitiveType>(type ? type->number : 0);
  };
  proto.mutable_minor_to_major()->Add(layout.minor_to_major.begin(), layout.minor_to_major.end());
  for (const Index& tile : layout.tiles)
    proto.add_tiles()->mutable_dimensions()->Add(tile.begin(), tile.end());
  proto.set_tail_padding_alignment_in_elements(layout.tail_alignment);
  proto.set_index_primitive_type(number(layout.index_type));
  proto.set_pointer_primitive_type(number(layout.pointer_type));
  proto.set_element_size_in_bits(layout.element_bits);
  proto.set_memory_space(layout.memory_space);
  for (const Layout::Split& split : layout.splits) {
    xla::SplitConfigProto& config = *proto.add_split_configs();
    config.set_dimension(split.dimension);
    config.mutable_split_indices()->Add(split.points.begin(), split.points.end());
  }
  for (const Shape& physical : layout.physical_shape)
    ShapeToProto(physical, *proto.mutable_physical_shape());
  proto.set_dynamic_shape_metadata_prefix_bytes(layout.metadata_prefix_bytes);
}

}  // namespace

absl::StatusOr<Shape> ShapeFromProto(const xla::ShapeProto& proto) {
  ASSIGN_OR_RETURN(Shape shape, In("invalid shape", Convert(proto)));
  RETURN_IF_ERROR(In("invalid shape", Validate(shape)));
  return shape;
}

void ShapeToProto(const Shape& shape, xla::ShapeProto& proto) {
  proto.set_element_type(static_cast<xla::PrimitiveType>(shape.type->number));
  proto.mutable_dimensions()->Add(shape.dims.begin(), shape.dims.end());
  for (const bool dynamic : shape.dynamic) proto.add_is_dynamic_dimension(dynamic);
  if (shape.layout) LayoutToProto(*shape.layout, *proto.mutable_layout());
  for (const Shape& child : shape.children) ShapeToProto(child, *proto.add_tuple_shapes());
}

absl::StatusOr<Shape> DecodeShape(std::string_view wire) {
  xla::ShapeProto proto;
  if (!ParseMessage(wire, proto)) return Error("invalid shape: not a ShapeProto");
  return ShapeFromProto(proto);
}

std::string EncodeShape(const Shape& shape) {
  xla::ShapeProto proto;
  ShapeToProto(shape, proto);
  return proto.SerializeAsString();
}

}  // namespace xlatool
