// Formats that turn up where HLO is expected. They are recognised only to say how to get HLO.
#include "core/registry.h"
#include "document/format.h"

namespace xlatool {
namespace {

Score ScoreMlir(const Input& input, const ReadOptions& /*options*/) {
  if (input.head.starts_with("ML\xefR")) return Score::kCertain;
  if (!input.is_text) return Score::kNo;
  for (const std::string_view line : Split(input.head, '\n')) {
    std::string_view text = Trim(line);
    if (!ConsumePrefix(text, "'") && !text.starts_with("\"builtin.")) ConsumePrefix(text, "\"");
    if (const size_t prefix = text.find("] module "); prefix != std::string_view::npos)
      text.remove_prefix(prefix + 2);
    for (const char* start : {"module @", "module {", "module attributes", "func.func ", "func @",
                              "#loc", "\"builtin.module\"", "vhlo.func"}) {
      if (text.starts_with(start)) return Score::kLikely;
    }
  }
  return Score::kNo;
}

const Registration<Format> kMlir({
    .name = "mlir",
    .summary = "StableHLO and other MLIR; recognised, not read",
    .score = ScoreMlir,
    .read = [](const Input& input, const ReadOptions&) -> absl::StatusOr<Document> {
      return Unsupported(
          input.bytes.name(), ": this is MLIR ", input.is_text ? "text" : "bytecode",
          ", such as StableHLO, and not HLO\n",
          "in JAX, lowered.as_text(dialect=\"hlo\") and compiled.as_text() give HLO; ",
          "so does XLA_FLAGS=--xla_dump_to=DIR, or `hlo-translate --mlir-to-hlo FILE`");
    },
});

const Registration<Format> kRiegeli({
    .name = "riegeli",
    .summary = "A split proto in a Riegeli file; recognised, not read",
    .binary = true,
    .score =
        [](const Input& input, const ReadOptions&) {
          return input.head.starts_with("\x83\xaf\x70\xd1\x0d\x88\x4a\x3f") ? Score::kCertain
                                                                            : Score::kNo;
        },
    .read = [](const Input& input, const ReadOptions&) -> absl::StatusOr<Document> {
      return Unsupported(
          input.bytes.name(), ": this is a Riegeli file, which xlatool does not read\n",
          "dump again with --xla_dump_hlo_as_proto or --xla_dump_hlo_as_text to get HLO");
    },
});

}  // namespace
}  // namespace xlatool
