// One libFuzzer program for every parser. XLATOOL_FUZZ names the target: a format that can be
// read, `config`, `shape` or `report`. What is accepted is also written out and analysed.

#include <cstdlib>
#include <tuple>

#include "core/log.h"
#include "core/parallel.h"
#include "core/registry.h"
#include "document/open.h"
#include "graph/config_parser.h"
#include "hlo/printer.h"
#include "io/spool.h"
#include "memory/oom_report.h"
#include "shape/text.h"

namespace xlatool {
namespace {

// Stops at a size, since a few bytes can rightly describe a huge output.
class BoundedSink final : public Sink {
  absl::Status Drain(std::string_view data) override {
    written_ += data.size();
    return written_ < kMiB ? absl::OkStatus() : absl::ResourceExhaustedError("enough");
  }

  uint64_t written_ = 0;
};

void ReadFormat(const std::string& format, const Bytes& bytes) {
  ReadOptions options{.format = format, .allow_loss = true};
  if (format == "raw" || format == "floats") options.shape = *ParseShape("f32[2,3]");
  const absl::StatusOr<Document> document = ReadDocument(bytes, options);
  if (!document.ok()) return;
  for (const char* name : {"pb", "pbtxt", "json", "hlo", "dot", "npz"}) {
    BoundedSink out;
    std::ignore = Registry<Format>::Find(name)->write(*document, {.allow_loss = true}, out);
  }
}

void Run(const std::string& target, const std::string& text) {
  if (target == "shape") {
    if (const auto shape = ParseShape(text); shape.ok()) ShapeTextWithLayout(*shape);
  } else if (target == "report") {
    ReadOomReport(text);
  } else if (target == "config") {
    for (const ConfigParser& parser : Registry<ConfigParser>::All()) {
      if (parser.score) std::ignore = parser.parse(MemoryBytes(text));
    }
  } else {
    ReadFormat(target, MemoryBytes(text));
  }
}

}  // namespace
}  // namespace xlatool

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const std::string target = [] {
    xlatool::ConfigureLog(xlatool::LogLevel::kError, false);
    xlatool::SetJobs(1);
    xlatool::SetMaxTempBytes(16 * xlatool::kMiB);
    const char* const name = std::getenv("XLATOOL_FUZZ");
    return name ? name : "hlo";
  }();
  xlatool::Run(target, std::string(data, size));
  return 0;
}
