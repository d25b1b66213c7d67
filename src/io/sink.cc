#include "io/sink.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "core/log.h"

namespace xlatool {

void Sink::Write(std::string_view data) {
  if (data.size() < kBufferBytes) {
    buffer_ += data;
    return Spill();
  }
  Flush();
  if (status_.ok()) status_ = Drain(data);
}

void Sink::Copy(const Bytes& bytes) {
  std::string chunk;
  for (uint64_t done = 0; done < bytes.size() && status_.ok(); done += chunk.size()) {
    chunk.resize(std::min(kMiB, bytes.size() - done));
    Fail(bytes.Read(done, chunk.size(), chunk.data()));
    Write(chunk);
  }
}

void Sink::Flush() {
  if (status_.ok() && !buffer_.empty()) status_ = Drain(buffer_);
  buffer_.clear();
}

absl::Status Sink::Finish() {
  Flush();
  if (status_.ok()) status_ = Close();
  return status_;
}

std::string StringSink::Take() {
  Flush();
  return std::exchange(text_, {});
}

void StringSink::MoveTo(Sink& out) {
  out.Write(text_);
  out.Write(buffer());
  text_.clear();
  buffer().clear();
}

absl::Status StringSink::Drain(std::string_view data) {
  text_ += data;
  return absl::OkStatus();
}

DescriptorSink::DescriptorSink(int descriptor, std::string name)
    : descriptor_(descriptor), name_(std::move(name)) {}

absl::Status DescriptorSink::Drain(std::string_view data) {
  if (descriptor_ == STDOUT_FILENO && isatty(descriptor_)) ClearProgress();
  return WriteFully(descriptor_, data, name_);
}

bool ShouldRetry(int descriptor, int16_t events) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd wanted{descriptor, events, 0};
  return poll(&wanted, 1, -1) >= 0 || errno == EINTR;
}

absl::Status WriteFully(int descriptor, std::string_view data, std::string_view name) {
  while (!data.empty()) {
    const ssize_t written = write(descriptor, data.data(), data.size());
    if (written >= 0) {
      data.remove_prefix(written);
    } else if (!ShouldRetry(descriptor, POLLOUT)) {
      return SystemError(name, "cannot write");
    }
  }
  return absl::OkStatus();
}

}  // namespace xlatool
