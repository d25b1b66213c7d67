#include "stablehlo/tree/elements.h"

#include <climits>
#include <cstring>

#include "core/failure.h"
#include "literal/element.h"
#include "shape/size.h"

namespace xlatool::stablehlo {
namespace {

bool AreAllEqual(const Bytes& data, size_t width) {
  return std::memcmp(data.data(), data.data() + width, data.size() - width) == 0;
}

std::optional<Index> DenseIntegers(const Attribute& dense) {
  const ElementType& type = *dense.type->element;
  const int64_t count = Product(dense.type->dims);
  if (count > 0 && (!type.is_integer() || dense.data.empty())) return std::nullopt;
  if (count > kMaxAttributeParts)
    Throw(PastLimit("an attribute has more than ", Grouped(kMaxAttributeParts), " numbers"));
  Index numbers(count);
  for (int64_t i = 0; i < count; ++i) {
    const char* element = dense.data.data() + i * type.bytes() % dense.data.size();
    numbers[i] = IntegerValue(type, LoadBits(type, element));
  }
  return numbers;
}

}  // namespace

int64_t ElementCountOrThrow(const Type& tensor) {
  if (!tensor.is_hlo_array()) Throw(Unsupported("HLO has no constant of the type ", tensor.text));
  const Shape shape = ArrayShape(*tensor.element, tensor.dims);
  ThrowUnless(std::ranges::count(tensor.dims, kUnbounded) == 0, "a constant's sizes cannot be `?`");
  ThrowIfError(Validate(shape));
  return Product(tensor.dims);
}

Bytes FitElements(const Type& tensor, Bytes data) {
  const int64_t count = ElementCountOrThrow(tensor);
  const uint64_t width = tensor.element->bytes();
  if (data.size() != width && data.size() != width * count)
    Throw(Error(tensor.text, " takes ", width * count, " bytes, but there are ", data.size()));
  if (count == 0) return {};
  return AreAllEqual(data, width) ? data.Slice(0, width) : data;
}

Bytes FitRawElements(const Type& tensor, Bytes data) {
  const int64_t count = ElementCountOrThrow(tensor);
  if (tensor.element->category != Category::kPred || data.empty())
    return FitElements(tensor, std::move(data));
  const bool is_packed = count > 1 && std::cmp_equal(data.size(), (count - 1) / CHAR_BIT + 1);
  std::string bytes(is_packed ? count : data.size(), '\0');
  for (size_t i = 0; i < bytes.size(); ++i) {
    const int bits = is_packed ? data.data()[i / CHAR_BIT] & (1 << i % CHAR_BIT) : data.data()[i];
    bytes[i] = static_cast<char>(bits != 0);
  }
  return FitElements(tensor, MemoryBytes(std::move(bytes)));
}

std::optional<Index> IntegersOf(const Attribute& attribute) {
  switch (attribute.kind) {
    case Attribute::Kind::kInteger: return Index{attribute.integer};
    case Attribute::Kind::kIntegers: return attribute.numbers;
    case Attribute::Kind::kDense:
    case Attribute::Kind::kArray: return DenseIntegers(attribute);
    case Attribute::Kind::kList: break;
    default: return std::nullopt;
  }
  Index numbers;
  for (const Entry& entry : attribute.entries) {
    const std::optional<Index> more = IntegersOf(*entry.value);
    if (!more || numbers.size() > kMaxAttributeParts) return std::nullopt;
    numbers.insert(numbers.end(), more->begin(), more->end());
  }
  return numbers;
}

}  // namespace xlatool::stablehlo
