// AttributeParser: the values of tensors, written in place or as resources.
#include "core/failure.h"
#include "stablehlo/text/attribute_parser.h"
#include "stablehlo/text/tokens.h"
#include "stablehlo/tree/elements.h"

namespace xlatool::stablehlo {
namespace {

void AppendNumber(Scanner& in, const ElementType& type, std::string& data) {
  const uint64_t bits = BitsOf(in, ReadNumber(in), type);
  data.append(reinterpret_cast<const char*>(&bits), type.bytes() / (type.is_complex() ? 2 : 1));
}

void AppendElement(Scanner& in, const ElementType& type, std::string& data) {
  if (!type.is_complex()) return AppendNumber(in, type, data);
  in.Expect('(');
  AppendNumber(in, type, data);
  in.Expect(',');
  AppendNumber(in, type, data);
  in.Expect(')');
}

}  // namespace

void AttributeParser::ReadElements(const ElementType& type, std::span<const int64_t> dims,
                                   std::string& data) {
  if (dims.empty()) return AppendElement(in_, type, data);
  const size_t start = in_.Offset();
  int64_t count = 0;
  in_.Expect('[');
  in_.ListUntil(']', [&] {
    ReadElements(type, dims.subspan(1), data);
    ++count;
  });
  if (count != dims[0])
    in_.FailAt(start,
               Cat("this list has ", Count(count, "element"), ", but the type has ", dims[0]));
}

// The type comes last, so the elements are skipped first and read after it.
const Attribute* AttributeParser::ReadDense() {
  const size_t start = in_.Offset();
  ReadBracketed(in_);
  in_.Expect(':');
  const Type* type = ReadType();
  if (!in_.ok() || !type->is_hlo_array())
    return tree_.Text(Attribute::Kind::kForeign, tree_.Keep(Cat("dense", ReadForeign(start))));
  ElementCountOrThrow(*type);
  const size_t end = in_.position();
  in_.Seek(start + 1);
  const bool is_raw = in_.Peek() == '"';
  std::string data;
  if (is_raw) {
    data = ReadHexString(in_);
  } else if (in_.Peek() == '[') {
    ReadElements(*type->element, type->dims, data);
  } else if (in_.Peek() != '>') {
    AppendElement(in_, *type->element, data);
  }
  in_.Expect('>');
  Attribute dense{Attribute::Kind::kDense, type};
  if (in_.ok()) {
    in_.Seek(start);
    dense.data = (is_raw ? FitRawElements : FitElements)(*type, MemoryBytes(std::move(data)));
  }
  in_.Seek(end);
  return tree_.Add(std::move(dense));
}

const Attribute* AttributeParser::ReadArray() {
  const size_t start = in_.Offset();
  in_.Expect('<');
  const Type* scalar = ReadType();
  if (scalar->kind != Type::Kind::kScalar) in_.FailAt(start, "an array holds numbers");
  if (!in_.ok()) return tree_.Add({Attribute::Kind::kUnit});
  std::string data;
  in_.Accept(':');
  in_.ListUntil('>', [&] { AppendElement(in_, *scalar->element, data); });
  const Type* type = tree_.types.Tensor(scalar, {std::ssize(data) / scalar->element->bytes()});
  return tree_.Add({.kind = Attribute::Kind::kArray,
                    .type = type,
                    .data = FitElements(*type, MemoryBytes(std::move(data)))});
}

// The attribute counts as elided unless its resource is defined later.
const Attribute* AttributeParser::ReadResourceUse() {
  const size_t start = in_.Offset();
  in_.Expect('<');
  const std::string_view name = ReadKey(in_, tree_);
  in_.Expect('>');
  in_.Expect(':');
  const Type* type = ReadType();
  if (!in_.ok() || !type->is_hlo_array())
    return tree_.Text(Attribute::Kind::kForeign, "dense_resource");
  ElementCountOrThrow(*type);
  Attribute* dense = tree_.Add({Attribute::Kind::kDense, type});
  resource_uses_[name].push_back({dense, start});
  return dense;
}

void AttributeParser::ReadResources() {
  in_.Expect("{-#");
  while (in_.ok() && !in_.Accept("#-}")) {
    const bool has_dialect_resources = in_.Word("a section, or #-}") == "dialect_resources";
    in_.Expect(':');
    if (has_dialect_resources) {
      in_.Expect('{');
      in_.ListUntil('}', [&] { ReadResourceGroup(); });
    } else {
      ReadBracketed(in_);
    }
    in_.Accept(',');
  }
}

void AttributeParser::ReadResourceGroup() {
  constexpr size_t kAlignmentBytes = 4;
  const bool is_builtin = ReadKey(in_, tree_) == "builtin";
  in_.Expect(':');
  if (!is_builtin) {
    ReadBracketed(in_);
    return;
  }
  in_.Expect('{');
  in_.ListUntil('}', [&] {
    const std::string_view name = ReadKey(in_, tree_);
    in_.Expect(':');
    const Bytes blob = MemoryBytes(ReadHexString(in_)).Slice(kAlignmentBytes);
    for (const ResourceUse& use : resource_uses_[name])
      in_.FailAt(use.offset,
                 Catch([&] { use.dense->data = FitRawElements(*use.dense->type, blob); }));
  });
}

}  // namespace xlatool::stablehlo
