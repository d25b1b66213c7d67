#include "literal/serialized.h"

#include <array>

#include "core/number_text.h"
#include "io/generated.h"
#include "literal/element.h"
#include "shape/proto.h"
#include "shape/text.h"

namespace xlatool {
namespace {

bool IsPacked(const ElementType& type) { return type.bits <= 4; }

// Each byte of `in` becomes a Word, with one element in each of its bytes.
template <class Word>
void SpreadBits(const char* in, size_t bytes, char* out) {
  static constexpr auto kWords = [] {
    constexpr size_t kBits = 8 / sizeof(Word);
    std::array<Word, 256> words{};
    for (uint64_t byte = 0; byte < words.size(); ++byte) {
      for (size_t i = 0; i < sizeof(Word); ++i)
        words[byte] |= (byte >> (i * kBits) & ((1 << kBits) - 1)) << (8 * i);
    }
    return words;
  }();
  for (size_t i = 0; i < bytes; ++i)
    Store(out + i * sizeof(Word), kWords[static_cast<uint8_t>(in[i])]);
}

absl::Status AppendArrays(const Literal& literal, std::vector<Bytes>& pieces) {
  for (const Literal& child : literal.children) RETURN_IF_ERROR(AppendArrays(child, pieces));
  if (literal.shape.is_tuple()) return absl::OkStatus();
  if (!literal.shape.is_array()) return Error("XLA cannot serialize a token");
  if (literal.shape.is_dynamic()) {
    std::string sizes;
    for (const int64_t size : literal.sizes) AppendRaw(sizes, static_cast<int32_t>(size));
    pieces.push_back(MemoryBytes(sizes));
  }
  pieces.push_back(IsPacked(literal.type()) ? PackBits(literal.data, literal.type())
                                            : literal.data);
  return absl::OkStatus();
}

}  // namespace

Bytes UnpackBits(const Bytes& packed, int bits, int64_t count) {
  auto spread = SpreadBits<uint16_t>;
  if (bits == 1) spread = SpreadBits<uint64_t>;
  if (bits == 2) spread = SpreadBits<uint32_t>;
  return Transform(packed, 1, 8 / bits, spread).Slice(0, count);
}

Bytes PackBits(const Bytes& bytes, const ElementType& type) {
  return Transform(bytes, 8 / type.bits, 1,
                   [type = &type](const char* in, size_t count, char* out) {
                     for (size_t i = 0; i < count; ++i) {
                       uint64_t byte = 0;
                       for (int shift = 0; shift < 8; shift += type->bits)
                         byte |= LoadBits(*type, in++) << shift;
                       out[i] = static_cast<char>(byte);
                     }
                   });
}

absl::StatusOr<SerializedHeader> ReadSerializedHeader(const Bytes& bytes) {
  uint64_t length = 0;
  RETURN_IF_ERROR(bytes.Read(0, sizeof length, reinterpret_cast<char*>(&length)));
  if (length > bytes.size() - sizeof length)
    return bytes.ErrorAtByte(0,
                             Cat("the data is cut short: its shape declares ", length, " bytes"));
  ASSIGN_OR_RETURN(const std::string wire, bytes.Slice(sizeof length, length).ReadAll(16 * kMiB));
  const absl::StatusOr<Shape> shape = DecodeShape(wire);
  if (!shape.ok()) return bytes.ErrorAtByte(sizeof length, shape.status());
  return SerializedHeader{*shape, sizeof length + length};
}

absl::StatusOr<Literal> ReadSerialized(const Bytes& bytes) {
  ASSIGN_OR_RETURN(const SerializedHeader header, ReadSerializedHeader(bytes));
  uint64_t offset = header.size;
  const auto read_array = [&](const Shape& shape) -> absl::StatusOr<Literal> {
    Index sizes;
    for (int i = 0; shape.is_dynamic() && i < shape.rank(); ++i, offset += sizeof(int32_t)) {
      int32_t size = 0;
      RETURN_IF_ERROR(bytes.Read(offset, sizeof size, reinterpret_cast<char*>(&size)));
      sizes.push_back(size);
    }
    ASSIGN_OR_RETURN(const uint64_t unpacked, DataBytes(shape));
    const int per_byte = IsPacked(*shape.type) ? 8 / shape.type->bits : 1;
    const uint64_t stored = (unpacked + per_byte - 1) / per_byte;
    const Bytes data = bytes.Slice(offset, stored);
    if (data.size() < stored) {
      return bytes.ErrorAtByte(offset, Cat("the data is cut short: ", ShapeText(shape), " takes ",
                                           stored, " bytes, and ", data.size(), " are left"));
    }
    offset += stored;
    return MakeArray(shape,
                     per_byte > 1 ? UnpackBits(data, shape.type->bits, Product(shape.dims)) : data,
                     sizes);
  };
  ASSIGN_OR_RETURN(Literal literal, In(bytes.name(), BuildLiteral(header.shape, read_array)));
  if (offset < bytes.size())
    return bytes.ErrorAtByte(offset, Cat(bytes.size() - offset, " more bytes follow the value"));
  return literal;
}

absl::StatusOr<Bytes> Serialize(const Literal& literal) {
  const std::string shape = EncodeShape(literal.shape);
  std::string header;
  AppendRaw<uint64_t>(header, shape.size());
  std::vector<Bytes> pieces = {MemoryBytes(header + shape)};
  RETURN_IF_ERROR(AppendArrays(literal, pieces));
  std::string name = pieces.back().name();
  return Concatenate(std::move(pieces), std::move(name));
}

}  // namespace xlatool
