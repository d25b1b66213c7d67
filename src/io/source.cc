#include "io/source.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "core/diagnostic.h"
#include "core/log.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "io/window.h"

namespace xlatool {
namespace {

constexpr uint64_t kPieceBytes = 4 * kMiB;

class MemorySource final : public Source {
 public:
  MemorySource(std::string data, std::string name)
      : Source(std::move(name), data.size()), data_(std::move(data)) {}

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    std::memcpy(out, data_.data() + offset, size);
    return absl::OkStatus();
  }
  const char* data() const override { return data_.data(); }

 private:
  std::string data_;
};

class FileSource final : public Source {
 public:
  FileSource(int descriptor, uint64_t size, std::string name)
      : Source(std::move(name), size), descriptor_(descriptor) {}
  FileSource(const FileSource&) = delete;
  ~FileSource() override { close(descriptor_); }

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    // A long-running command is a pass over a large file, so the offset serves as its progress.
    if (this->size() > 64 * kMiB) ShowProgress(name(), offset, this->size());
    // Works around the kernel's copy on AMD Zen, which stalls if the target lies just past the
    // source within a page. Reading to a shifted address and moving the bytes back avoids that.
    constexpr size_t kShift = 32, kPage = 4 * kKiB;
    const size_t lead = (reinterpret_cast<uintptr_t>(out) - offset) % kPage;
    if (lead == 0 || lead >= kShift || size < 4 * kPage) return ReadFully(offset, size, out);
    const size_t most = size - kShift;
    RETURN_IF_ERROR(ReadFully(offset, most, out + kShift));
    std::memmove(out, out + kShift, most);
    return ReadFully(offset + most, kShift, out + most);
  }

 private:
  absl::Status ReadFully(uint64_t offset, size_t size, char* out) const {
    while (size > 0) {
      const ssize_t got = pread(descriptor_, out, size, static_cast<off_t>(offset));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) return SystemError(name(), Cat("byte ", offset, ": cannot read"));
      if (got == 0)
        return Error(name(), ": byte ", offset, ": the file shrank while it was being read");
      offset += got;
      out += got;
      size -= got;
    }
    return absl::OkStatus();
  }

  int descriptor_;
};

class JoinedSource final : public Source {
 public:
  JoinedSource(std::vector<Bytes> pieces, std::vector<uint64_t> ends, std::string name)
      : Source(std::move(name), ends.back()), pieces_(std::move(pieces)), ends_(std::move(ends)) {}

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    for (size_t i = std::upper_bound(ends_.begin(), ends_.end(), offset) - ends_.begin(); size > 0;
         ++i) {
      const size_t take = std::min<uint64_t>(size, ends_[i] - offset);
      RETURN_IF_ERROR(pieces_[i].Read(offset - (ends_[i] - pieces_[i].size()), take, out));
      offset += take;
      out += take;
      size -= take;
    }
    return absl::OkStatus();
  }

 private:
  std::vector<Bytes> pieces_;
  std::vector<uint64_t> ends_;
};

class RepeatedSource final : public Source {
 public:
  RepeatedSource(std::string pattern, uint64_t size)
      : Source("", size), pattern_(std::move(pattern)) {}

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    size_t done = std::min(size, pattern_.size());
    for (size_t i = 0; i < done; ++i) out[i] = pattern_[(offset + i) % pattern_.size()];
    for (; done < size; done *= 2) std::memcpy(out + done, out, std::min(done, size - done));
    return absl::OkStatus();
  }

 private:
  std::string pattern_;
};

}  // namespace

const std::string& Bytes::name() const {
  static const std::string kNone;
  return source_ ? source_->name() : kNone;
}

Bytes Bytes::Slice(uint64_t offset, uint64_t size) const {
  Bytes part = *this;
  offset = std::min(offset, size_);
  part.origin_ += offset;
  part.size_ = std::min(size, size_ - offset);
  return part;
}

absl::Status Bytes::Read(uint64_t offset, size_t size, char* out) const {
  if (offset > size_ || size > size_ - offset) return ErrorAtByte(size_, "the data is cut short");
  return size == 0 ? absl::OkStatus() : source_->Read(origin_ + offset, size, out);
}

absl::StatusOr<std::string> Bytes::ReadAll(uint64_t limit) const {
  if (size_ > limit) {
    return ErrorAtByte(0,
                       PastLimit("this piece takes ", size_, " bytes, and the limit is ", limit));
  }
  return CatchOutOfMemory(name(), [&]() -> absl::StatusOr<std::string> {
    std::string all;
    ResizeLarge(all, size_);
    RETURN_IF_ERROR(ParallelForRanges(size_, kPieceBytes, [&](uint64_t offset, uint64_t size) {
      return Read(offset, size, all.data() + offset);
    }));
    return all;
  });
}

absl::Status Bytes::ErrorAtByte(uint64_t offset, std::string_view cause) const {
  return Error(name(), ": byte ", origin_ + offset, ": ", cause);
}

Bytes::LineAndColumn Bytes::PositionAt(uint64_t offset) const {
  offset += origin_;
  Window window(Whole());
  uint64_t line = 1, line_start = 0;
  for (uint64_t at = 0; at < offset;) {
    const std::string_view chunk = window.At(at, 1).substr(0, offset - at);
    if (chunk.empty()) break;
    line += std::count(chunk.begin(), chunk.end(), '\n');
    if (const size_t last = chunk.rfind('\n'); last != std::string_view::npos)
      line_start = at + last + 1;
    at += chunk.size();
  }
  return {line, offset - line_start + 1};
}

absl::Status Bytes::ErrorAtText(uint64_t offset, std::string_view cause) const {
  constexpr uint64_t kContext = 200;
  const auto [line, column] = PositionAt(offset);
  offset += origin_;
  Window window(Whole());
  const uint64_t shown = std::min(column - 1, kContext);
  const std::string_view around = window.At(offset - shown, 2 * kContext).substr(0, 2 * kContext);
  RETURN_IF_ERROR(window.status());
  const std::string_view before = around.substr(0, shown);
  return ErrorAt({name(), line, column, before, around.substr(before.size())}, cause);
}

Bytes MemoryBytes(std::string data, std::string name) {
  return Bytes(std::make_shared<MemorySource>(std::move(data), std::move(name)));
}

Bytes FileBytes(int descriptor, uint64_t size, std::string name) {
  return Bytes(std::make_shared<FileSource>(descriptor, size, std::move(name)));
}

Bytes Concatenate(std::vector<Bytes> pieces, std::string name) {
  if (pieces.empty()) return MemoryBytes("", std::move(name));
  std::vector<uint64_t> ends;
  ends.reserve(pieces.size());
  for (const Bytes& piece : pieces) ends.push_back((ends.empty() ? 0 : ends.back()) + piece.size());
  return Bytes(std::make_shared<JoinedSource>(std::move(pieces), std::move(ends), std::move(name)));
}

Bytes Repeat(std::string pattern, uint64_t size) {
  return Bytes(std::make_shared<RepeatedSource>(std::move(pattern), size));
}

absl::StatusOr<bool> HaveSameBytes(const Bytes& a, const Bytes& b) {
  if (a.size() != b.size()) return false;
  for (uint64_t at = 0; at < a.size(); at += kMiB) {
    ASSIGN_OR_RETURN(const std::string left, a.Slice(at, kMiB).ReadAll());
    ASSIGN_OR_RETURN(const std::string right, b.Slice(at, kMiB).ReadAll());
    if (left != right) return false;
  }
  return true;
}

absl::Status SystemError(std::string_view place, std::string_view action) {
  return Error(place, ": ", action, ": ", std::generic_category().message(errno));
}

}  // namespace xlatool
