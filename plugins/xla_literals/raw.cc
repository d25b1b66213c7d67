// The `raw` format: bare elements in the layout's order. A tuple's arrays lie back to back.
#include "core/log.h"
#include "core/registry.h"
#include "document/format.h"
#include "literal/reorder.h"
#include "literal/serialized.h"
#include "shape/text.h"

namespace xlatool {
namespace {

absl::StatusOr<Document> ReadRaw(const Input& input, const ReadOptions& options) {
  const Bytes& bytes = input.bytes;
  if (!options.shape && !options.dtype)
    return Error(bytes.name(), ": raw bytes need --shape, or --dtype for a vector");
  const Shape shape =
      options.shape ? *options.shape
                    : ArrayShape(*options.dtype,
                                 {static_cast<int64_t>(bytes.size() / options.dtype->bytes())});
  if (const auto needed = static_cast<uint64_t>(LeafBytes(shape)); needed != bytes.size()) {
    const bool several = needed > 0 && bytes.size() > needed && bytes.size() % needed == 0;
    return Error(bytes.name(), ": ", ShapeText(shape), " takes ", needed,
                 " bytes, but the file has ", bytes.size(),
                 several ? Cat("\nthat is ", bytes.size() / needed,
                               " such arrays; add a leading dimension, or give a tuple")
                         : "");
  }
  uint64_t offset = 0;
  const auto read_array = [&](const Shape& array) -> absl::StatusOr<Literal> {
    const Bytes data = bytes.Slice(offset, LeafBytes(array));
    offset += data.size();
    const int64_t bits = array.layout ? array.layout->element_bits : 0;
    const bool packed = bits == array.type->bits && bits <= 4 && !array.is_unbounded();
    return MakeArray(array,
                     packed ? UnpackBits(data, array.type->bits, Product(array.dims)) : data);
  };
  ASSIGN_OR_RETURN(Literal value, In(bytes.name(), BuildLiteral(shape, read_array)));
  return DocumentOf(std::move(value));
}

absl::Status WriteRaw(const Document& document, const WriteOptions& /*options*/, Sink& out) {
  ASSIGN_OR_RETURN(const Literal value, OnlyValue(document));
  ForEachArray(value, [&](const Literal& array, const Index&) {
    if (!array.shape.is_row_major())
      Note(document.path, ": the bytes are not row-major, but in the order of ",
           ShapeTextWithLayout(array.shape), "; --to npy writes row-major");
    out.Copy(InStorageOrder(array).data);
  });
  return out.status();
}

Score ScoreRaw(const Input& input, const ReadOptions& options) {
  const bool fits =
      options.shape && static_cast<uint64_t>(LeafBytes(*options.shape)) == input.bytes.size();
  return fits || (options.shape && !input.is_text) ? Score::kPossible : Score::kNo;
}

const Registration<Format> kRaw({
    .name = "raw",
    .summary = "Packed bytes, read with --shape",
    .extensions = {".raw"},
    .binary = true,
    .score = ScoreRaw,
    .read = ReadRaw,
    .write = WriteRaw,
});

}  // namespace
}  // namespace xlatool
