// The `serialized` format: one value from Literal::Serialize.
#include "literal/serialized.h"

#include "core/registry.h"
#include "document/format.h"

namespace xlatool {
namespace {

const Registration<Format> kSerialized({
    .name = "serialized",
    .summary = "One value from XLA's Literal::Serialize",
    .extensions = {".bin"},
    .binary = true,
    .score =
        [](const Input& input, const ReadOptions&) {
          return !input.is_text && ReadSerializedHeader(input.bytes).ok() ? Score::kStrong
                                                                          : Score::kNo;
        },
    .read = [](const Input& input, const ReadOptions&) -> absl::StatusOr<Document> {
      ASSIGN_OR_RETURN(Literal value, ReadSerialized(input.bytes));
      return DocumentOf(std::move(value));
    },
    .write =
        [](const Document& document, const WriteOptions&, Sink& out) {
          ASSIGN_OR_RETURN(const Literal value, OnlyValue(document));
          ASSIGN_OR_RETURN(const Bytes bytes, In(document.path, Serialize(value)));
          out.Copy(bytes);
          return out.status();
        },
});

}  // namespace
}  // namespace xlatool
