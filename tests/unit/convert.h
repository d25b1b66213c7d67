// Conversions in memory, for tests.

#pragma once

#include <string>

#include "core/registry.h"
#include "document/open.h"

namespace xlatool {

inline absl::StatusOr<std::string> Convert(const absl::StatusOr<Document>& document,
                                           std::string_view format,
                                           const WriteOptions& options = {}) {
  RETURN_IF_ERROR(document.status());
  StringSink out;
  RETURN_IF_ERROR(Registry<Format>::Find(format)->write(*document, options, out));
  RETURN_IF_ERROR(out.Finish());
  return out.Take();
}

inline absl::StatusOr<Document> Read(std::string bytes, const ReadOptions& options = {}) {
  return ReadDocument(MemoryBytes(std::move(bytes), "input"), options);
}

}  // namespace xlatool
