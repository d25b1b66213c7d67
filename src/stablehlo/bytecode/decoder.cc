#include "stablehlo/bytecode/decoder.h"

#include <bit>
#include <climits>

#include "core/failure.h"
#include "literal/element.h"
#include "stablehlo/text/attribute_parser.h"
#include "stablehlo/tree/elements.h"

namespace xlatool::stablehlo {
namespace {

// Parses an attribute or a type that its dialect stored as text.
template <class Read>
auto ParseItem(Cursor data, Tree& tree, Read read) {
  Scanner in(data.ReadCString());
  AttributeParser parser(in, tree);
  const auto* item = (parser.*read)();
  if (!in.ok()) Throw(absl::Status(in.failure_code(), in.cause()));
  return item;
}

}  // namespace

Decoder::DepthGuard::DepthGuard(int& depth) : depth_(depth) {
  if (++depth_ > kMaxLocationNesting)
    Throw(PastLimit("this is nested more than ", kMaxLocationNesting, " levels deep"));
}

Decoder::Decoder(const Container& container, Tree& tree)
    : container_(container),
      tree_(tree),
      attributes_(container.attributes.size()),
      types_(container.types.size()) {}

const Attribute* Decoder::ReadOptionalAttribute(Cursor& in) {
  const auto [position, is_there] = in.ReadFlagged();
  return is_there ? AttributeAt(position) : nullptr;
}

const Attribute* Decoder::AttributeAt(uint64_t position) {
  const Attribute*& attribute =
      attributes_[Cursor::CheckIndexOrThrow(position, attributes_.size())];
  if (!attribute) attribute = Decode(container_.attributes[position]);
  return attribute;
}

const Type* Decoder::TypeAt(uint64_t position) {
  const Type*& type = types_[Cursor::CheckIndexOrThrow(position, types_.size())];
  if (!type) type = DecodeType(container_.types[position]);
  return type;
}

const Attribute* Decoder::Decode(const Container::Item& item) {
  const DepthGuard guard(depth_);
  if (item.is_text) return ParseItem(item.data, tree_, &AttributeParser::ReadAttribute);
  Cursor in = item.data;
  const uint64_t code = in.Unsigned();
  if (item.dialect == "builtin") return DecodeBuiltin(code, in);
  if (item.dialect == "vhlo") return DecodeVhlo(code, in);
  if (item.dialect == "stablehlo") return DecodeStablehlo(code, in);
  std::string text = item.dialect == "sdy" ? ShardyText(code, in) : "";
  if (text.empty()) return Foreign(item.dialect, code);
  if (text.size() > kMaxTypeBytes)
    Throw(PastLimit("this takes more than ", HumanBytes(kMaxTypeBytes), " to spell out"));
  return tree_.Text(Attribute::Kind::kForeign, tree_.Keep(std::move(text)));
}

const Type* Decoder::DecodeType(const Container::Item& item) {
  constexpr uint64_t kToken = 0, kFuture = 1;
  const DepthGuard guard(depth_);
  if (item.is_text) return ParseItem(item.data, tree_, &AttributeParser::ReadType);
  Cursor in = item.data;
  const uint64_t code = in.Unsigned();
  if (item.dialect == "builtin") return DecodeBuiltinType(code, in);
  if (item.dialect == "vhlo") return DecodeVhloType(code, in);
  if (item.dialect == "stablehlo" && code == kToken) return tree_.types.Token();
  if (item.dialect == "stablehlo" && code == kFuture) return tree_.types.Future(ReadTypes(in));
  return ForeignType(item.dialect, code);
}

const Attribute* Decoder::Foreign(std::string_view dialect, uint64_t code) {
  return tree_.Text(Attribute::Kind::kForeign, tree_.Keep(Cat("#", dialect, ".code_", code)));
}

const Type* Decoder::ForeignType(std::string_view dialect, uint64_t code) {
  return tree_.types.Named(Cat("!", dialect, ".code_", code));
}

std::string_view Decoder::ReadString(Cursor& in) const {
  return container_.strings[in.ReadIndex(container_.strings.size())];
}

Index Decoder::ReadIntegers(Cursor& in) {
  Index numbers(in.ReadCount());
  for (int64_t& number : numbers) number = in.Signed();
  return numbers;
}

Types Decoder::ReadTypes(Cursor& in) {
  Types types(in.ReadCount());
  for (const Type*& type : types) type = ReadType(in);
  return types;
}

Entries Decoder::ReadList(Cursor& in) {
  Entries entries(in.ReadCount());
  for (Entry& entry : entries) entry.value = ReadAttribute(in);
  return entries;
}

const Attribute* Decoder::ReadDictionary(Cursor& in) {
  Entries entries(in.ReadCount());
  for (Entry& entry : entries) entry = {ReadAttribute(in)->text, ReadAttribute(in)};
  return tree_.Dictionary(std::move(entries));
}

// Reads a type, and then the bits of an integer or a float.
const Attribute* Decoder::ReadNumber(Cursor& in) {
  const Type* type = ReadType(in);
  if (type->kind != Type::Kind::kScalar || type->element->is_complex())
    return tree_.Text(Attribute::Kind::kForeign, type->text);
  const ElementType& element = *type->element;
  const uint64_t stored = element.bits <= CHAR_BIT ? in.Byte() : in.Signed();
  return tree_.Number(type, LoadBits(element, reinterpret_cast<const char*>(&stored)));
}

const Attribute* Decoder::ReadDense(Cursor& in, const Type* type, Attribute::Kind kind) {
  if (!type->is_hlo_array()) return tree_.Text(Attribute::Kind::kForeign, type->text);
  const auto fit = kind == Attribute::Kind::kArray ? FitElements : FitRawElements;
  return tree_.Add({.kind = kind, .type = type, .data = fit(*type, in.Blob())});
}

const Attribute* Decoder::ReadEnum(Cursor& in, Enumerators names) {
  const uint64_t number = in.Unsigned();
  if (number >= names.size())
    Throw(Unsupported("xlatool knows no value ", number, " of this enum"));
  return tree_.Text(Attribute::Kind::kWord, names[number]);
}

// After its name, a field has a letter: i for an integer, l for a list of them, b for a boolean, d
// for a double, s for a string, t for a type, a for an attribute and A for a list of them. An
// optional attribute is o, f or v: it is flagged within its index, by a byte, or by a varint.
const Attribute* Decoder::ReadStruct(Cursor& in, std::string_view fields) {
  const auto read = [&](char letter) -> const Attribute* {
    switch (letter) {
      case 'i': return tree_.Integer(in.Signed());
      case 'l': return tree_.Integers(ReadIntegers(in));
      case 'b': return tree_.Integer(in.Byte(), "i1");
      case 't': return tree_.Add({Attribute::Kind::kType, ReadType(in)});
      case 'a': return ReadAttribute(in);
      case 's': return tree_.Text(Attribute::Kind::kString, ReadString(in));
      case 'A': return tree_.Add({.kind = Attribute::Kind::kList, .entries = ReadList(in)});
      case 'o': return ReadOptionalAttribute(in);
      case 'f': return in.Byte() != 0 ? ReadAttribute(in) : nullptr;
      case 'v': return in.Unsigned() != 0 ? ReadAttribute(in) : nullptr;
      default:
        return tree_.Add({.kind = Attribute::Kind::kFloat,
                          .type = tree_.types.Named("f64"),
                          .real = std::bit_cast<double>(in.Signed())});
    }
  };
  Attribute whole{Attribute::Kind::kStruct};
  for (const std::string_view field : Split(fields, ' ')) {
    if (const Attribute* value = read(field.back()))
      whole.entries.push_back({field.substr(0, field.find(':')), value});
  }
  return tree_.Add(std::move(whole));
}

const Type* Decoder::ReadTensor(Cursor& in, bool has_encoding) {
  const Attribute* encoding = has_encoding ? ReadAttribute(in) : nullptr;
  const Attribute* bounds = encoding ? encoding->Find("bounds") : nullptr;
  Index dims = ReadIntegers(in);
  const Type* scalar = ReadType(in);
  if (encoding && !bounds) return tree_.types.Named(Cat("tensor<..., ", encoding->text, ">"));
  return tree_.types.Tensor(scalar, std::move(dims), bounds ? bounds->numbers : Index());
}

const Type* Decoder::ReadBuffer(Cursor& in, bool has_layout) {
  const Type* array = ReadTensor(in, /*has_encoding=*/false);
  // The layout is an affine map, which is stored as text.
  if (has_layout) ReadAttribute(in);
  return tree_.types.Buffer(array);
}

const Type* Decoder::ReadFunction(Cursor& in) {
  Types inputs = ReadTypes(in);
  return tree_.types.Function(std::move(inputs), ReadTypes(in));
}

const Type* Decoder::ReadComplex(Cursor& in) {
  return tree_.types.Named(Cat("complex<", ReadType(in)->text, ">"));
}

}  // namespace xlatool::stablehlo
