// The `safetensors` format: a 64-bit length, a JSON header of that length, and row-major data.
#include <algorithm>

#include "core/number_text.h"
#include "core/registry.h"
#include "document/format.h"
#include "literal/reorder.h"
#include "literal/serialized.h"
#include "report/json.h"
#include "shape/text.h"

namespace xlatool {
namespace {

constexpr std::string_view kMetadataKey = "__metadata__";

absl::StatusOr<Literal> ReadTensor(const Json& entry, const Bytes& data) {
  const std::string* dtype = entry["dtype"].As<std::string>();
  const std::optional<Index> dims = entry["shape"].Integers(),
                             range = entry["data_offsets"].Integers();
  if (!dtype || !dims || !range || range->size() != 2 || (*range)[0] < 0 ||
      (*range)[1] < (*range)[0]) {
    return Error("needs a dtype, a shape and two data_offsets");
  }
  const auto types = AllElementTypes();
  const auto type = std::find_if(types.begin(), types.end(), [&](const ElementType& t) {
    return !dtype->empty() && t.safetensors == *dtype;
  });
  if (type == types.end()) return Unsupported("the dtype ", Quote(*dtype), " is not supported");
  const Shape shape = ArrayShape(*type, *dims);
  RETURN_IF_ERROR(Validate(shape));
  if (static_cast<uint64_t>((*range)[1]) > data.size())
    return Error("the file is cut short: the data should end at ", (*range)[1], ", but ends at ",
                 data.size());
  const Bytes bytes = data.Slice((*range)[0], (*range)[1] - (*range)[0]);
  const Bytes elements =
      type->bits == 4 ? UnpackBits(bytes, 4, 2 * static_cast<int64_t>(bytes.size())) : bytes;
  if (elements.size() != DataBytes(shape).value_or(0))
    return Error(ShapeText(shape), " does not take ", bytes.size(), " bytes");
  return MakeArray(shape, elements);
}

absl::Status CheckNoOverlap(const std::string& file, const Json::Object& header) {
  std::vector<std::pair<Index, std::string_view>> ranges;
  for (const auto& [name, entry] : header) {
    const Index range = entry["data_offsets"].Integers().value_or(Index());
    if (range.size() == 2 && range[0] < range[1]) ranges.emplace_back(range, name);
  }
  std::ranges::sort(ranges);
  for (size_t i = 1; i < ranges.size(); ++i) {
    if (ranges[i].first[0] < ranges[i - 1].first[1])
      return Error(file, ": the data of ", Quote(ranges[i - 1].second), " and of ",
                   Quote(ranges[i].second), " overlap, from offset ", ranges[i].first[0]);
  }
  return absl::OkStatus();
}

void ReadMetadata(const Json& metadata, Document& document) {
  const Json::Object* members = metadata.As<Json::Object>();
  if (!members) return;
  for (const auto& [key, value] : *members)
    document.metadata.emplace_back(
        key, value.As<std::string>() ? *value.As<std::string>() : value.ToString());
}

absl::StatusOr<Document> ReadSafetensors(const Input& input, const ReadOptions& /*options*/) {
  const Bytes& file = input.bytes;
  uint64_t length = 0;
  RETURN_IF_ERROR(file.Read(0, sizeof length, reinterpret_cast<char*>(&length)));
  if (length > file.size() - sizeof length)
    return file.ErrorAtByte(0, Cat("the file is cut short: its header takes ", length, " bytes"));
  ASSIGN_OR_RETURN(const Json header, ParseJson(file.Slice(sizeof length, length)));
  if (!header.As<Json::Object>())
    return file.ErrorAtByte(sizeof length, "the header is not a JSON object");
  RETURN_IF_ERROR(CheckNoOverlap(file.name(), *header.As<Json::Object>()));
  std::vector<Part> parts;
  Document document;
  for (const auto& [name, entry] : *header.As<Json::Object>()) {
    if (name == kMetadataKey) continue;
    absl::StatusOr<Literal> array = In(Cat(file.name(), ":", Printable(name)),
                                       ReadTensor(entry, file.Slice(sizeof length + length)));
    if (absl::IsUnimplemented(array.status())) {
      document.unread.push_back({name, array.status()});
      continue;
    }
    RETURN_IF_ERROR(array.status());
    parts.push_back({name, "", *std::move(array)});
  }
  ReadMetadata(header[kMetadataKey], document);
  document.parts = Lazy(std::move(parts));
  return document;
}

absl::Status WriteSafetensors(const Document& document, const WriteOptions& options, Sink& out) {
  ASSIGN_OR_RETURN(std::vector<Part> arrays, ArraysToWrite(document, "safetensors", options));
  // With the widest first, every array is aligned for its type.
  std::stable_sort(arrays.begin(), arrays.end(), [](const Part& a, const Part& b) {
    return a.value.type().bytes() > b.value.type().bytes();
  });
  Json header, metadata;
  for (const auto& [key, value] : document.metadata) metadata.Add(key, value);
  if (!metadata.is_null()) header.Add(kMetadataKey, std::move(metadata));
  std::vector<Bytes> data;
  uint64_t offset = 0;
  for (const Part& part : arrays) {
    const Literal array = RowMajor(part.value);
    const ElementType& type = array.type();
    if (part.name == kMetadataKey)
      return Error(document.path, ": safetensors reserves the name __metadata__");
    if (type.safetensors.empty() || (type.bits == 4 && array.count() % 2 != 0)) {
      return Unsupported(document.path, ": safetensors cannot hold ", Printable(part.name),
                         ", which is ", ShapeText(array.shape), "\nuse --cast, or --to npz");
    }
    const uint64_t size =
        data.emplace_back(type.bits == 4 ? PackBits(array.data, type) : array.data).size();
    header.Add(part.name, Json()
                              .Add("dtype", type.safetensors)
                              .Add("shape", array.sizes)
                              .Add("data_offsets", Json::Array{offset, offset + size}));
    offset += size;
  }
  std::string text = header.ToString();
  text.resize((text.size() + 7) / 8 * 8, ' ');
  AppendRaw<uint64_t>(out.buffer(), text.size());
  out.Write(text);
  for (const Bytes& bytes : data) out.Copy(bytes);
  return out.status();
}

Score ScoreSafetensors(const Input& input, const ReadOptions& /*options*/) {
  const std::string& head = input.head;
  return head.size() > 8 && Trim(std::string_view(head).substr(8)).starts_with('{') &&
                 Load<uint64_t>(head.data()) < 4 * kGiB
             ? Score::kCertain
             : Score::kNo;
}

const Registration<Format> kSafetensors({
    .name = "safetensors",
    .summary = "Named arrays, as model weights are shared",
    .extensions = {".safetensors"},
    .binary = true,
    .score = ScoreSafetensors,
    .read = ReadSafetensors,
    .write = WriteSafetensors,
});

}  // namespace
}  // namespace xlatool
