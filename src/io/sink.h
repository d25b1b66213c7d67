// Buffered output that remembers its first error.

#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/source.h"

namespace xlatool {

// Where output goes. Writes are buffered; the first failure is kept, and later writes do nothing.
class Sink {
 public:
  virtual ~Sink() = default;

  void Write(std::string_view data);
  void Copy(const Bytes& bytes);

  // For appending in place. Call Spill() now and then to keep it small.
  std::string& buffer() { return buffer_; }
  void Spill() {
    if (buffer_.size() >= kBufferBytes) Flush();
  }
  void Flush();

  // Makes the output final. A file appears only then, and only if nothing failed.
  absl::Status Finish();

  const absl::Status& status() const { return status_; }
  void Fail(const absl::Status& status) { status_.Update(status); }

 protected:
  virtual absl::Status Drain(std::string_view data) = 0;
  virtual absl::Status Close() { return absl::OkStatus(); }

 private:
  static constexpr size_t kBufferBytes = 64 * kKiB;

  std::string buffer_;
  absl::Status status_;
};

class StringSink final : public Sink {
 public:
  std::string Take();
  // It keeps its memory for what comes next.
  void MoveTo(Sink& out);

 private:
  absl::Status Drain(std::string_view data) override;

  std::string text_;
};

// Writes to a descriptor that it does not own.
class DescriptorSink : public Sink {
 public:
  DescriptorSink(int descriptor, std::string name);

 protected:
  absl::Status Drain(std::string_view data) override;

  int descriptor_;
  std::string name_;
};

absl::Status WriteFully(int descriptor, std::string_view data, std::string_view name);

// After a read or a write has failed. If the descriptor does not block, this waits for `events`.
bool ShouldRetry(int descriptor, int16_t events);

}  // namespace xlatool
