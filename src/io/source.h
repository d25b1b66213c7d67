// Seekable bytes. Files are read with pread, because mmap fails under `ulimit -v` and kills the
// process when the file shrinks.

#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/limits.h"
#include "core/status.h"

namespace xlatool {

// Bytes that can be read at any offset, from several threads at once.
class Source {
 public:
  Source(std::string name, uint64_t size) : name_(std::move(name)), size_(size) {}
  virtual ~Source() = default;

  // The path that errors mention.
  const std::string& name() const { return name_; }
  uint64_t size() const { return size_; }

  // The caller guarantees that the range lies within size().
  virtual absl::Status Read(uint64_t offset, size_t size, char* out) const = 0;

  // Returns all the bytes if they are in memory, and otherwise null.
  virtual const char* data() const { return nullptr; }

 private:
  std::string name_;
  uint64_t size_;
};

// A range of a Source, which it keeps alive. Cheap to copy.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::shared_ptr<const Source> source)
      : source_(std::move(source)), size_(source_->size()) {}

  const std::string& name() const;
  uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // origin() is the offset of this range in its source, and Whole() is all of that source.
  uint64_t origin() const { return origin_; }
  Bytes Whole() const { return source_ ? Bytes(source_) : Bytes(); }
  const char* data() const {
    const char* start = source_ ? source_->data() : nullptr;
    return start ? start + origin_ : nullptr;
  }

  // Returns [offset, offset + size), clamped to the bytes that exist.
  Bytes Slice(uint64_t offset, uint64_t size = UINT64_MAX) const;

  absl::Status Read(uint64_t offset, size_t size, char* out) const;
  absl::StatusOr<std::string> ReadAll(uint64_t limit = kMaxHeaderBytes) const;
  // Returns the first `size` bytes or fewer, for detecting a format. Returns "" on a read error.
  std::string Head(uint64_t size) const { return Slice(0, size).ReadAll().value_or(""); }

  struct LineAndColumn {
    uint64_t line, column;  // Both start at 1. The column counts bytes.
  };
  // Lines count from the start of the source.
  LineAndColumn PositionAt(uint64_t offset) const;

  // Returns the error `NAME: byte N: cause`, for binary data.
  absl::Status ErrorAtByte(uint64_t offset, std::string_view cause) const;
  // This overload takes the cause and the code from `error`.
  absl::Status ErrorAtByte(uint64_t offset, const absl::Status& error) const {
    return WithCode(error.code(), ErrorAtByte(offset, MessageOf(error)));
  }
  // Returns the error `NAME:LINE:COLUMN: cause` with the line and a caret, for text.
  absl::Status ErrorAtText(uint64_t offset, std::string_view cause) const;

 private:
  std::shared_ptr<const Source> source_;
  uint64_t origin_ = 0, size_ = 0;
};

Bytes MemoryBytes(std::string data, std::string name = "");

// Returns the first `size` bytes of a seekable file. The last copy closes the descriptor.
Bytes FileBytes(int descriptor, uint64_t size, std::string name);

Bytes Concatenate(std::vector<Bytes> pieces, std::string name);

// Returns `size` bytes that repeat `pattern`. Only the pattern is stored.
Bytes Repeat(std::string pattern, uint64_t size);

absl::StatusOr<bool> HaveSameBytes(const Bytes& a, const Bytes& b);

// Returns the error `place: action: REASON`, where the reason comes from errno.
absl::Status SystemError(std::string_view place, std::string_view action);

}  // namespace xlatool
