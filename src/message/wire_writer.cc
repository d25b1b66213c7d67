#include "message/wire_writer.h"

#include "message/fields.h"

namespace xlatool {

void WireWriter::Varint(uint32_t number, uint64_t value) {
  AppendTag(buffer_, number, WireType::kVarint);
  AppendVarint(buffer_, value);
}

void WireWriter::String(uint32_t number, std::string_view value) {
  AppendBytesField(buffer_, number, value);
  Spill();
}

void WireWriter::Embed(uint32_t number, const Bytes& payload) {
  Begin(number);
  Splice(payload);
  End();
}

void WireWriter::Begin(uint32_t number) {
  const size_t tag = buffer_.size();
  AppendTag(buffer_, number, WireType::kBytes);
  open_.push_back({tag, buffer_.size(), 0, 0});
  buffer_ += '\0';
}

void WireWriter::End() {
  const Frame frame = open_.back();
  open_.pop_back();
  std::string length;
  if (open_.size() >= flushed_frames_) {
    AppendVarint(length, buffer_.size() - frame.length - 1);
    buffer_.replace(frame.length, 1, length);
  } else {
    flushed_frames_ = open_.size();
    AppendVarint(length, flushed_size_ + buffer_.size() - frame.start);
    flushed_size_ += length.size();
    pieces_[frame.piece].other = MemoryBytes(length);
  }
  Spill();
}

void WireWriter::EndUnlessEmpty() {
  if (open_.size() == flushed_frames_ || buffer_.size() > open_.back().length + 1) return End();
  buffer_.resize(open_.back().tag);
  open_.pop_back();
}

void WireWriter::Splice(const Bytes& bytes) {
  if (bytes.size() < 64 * kKiB) {
    const size_t start = buffer_.size();
    buffer_.resize(start + bytes.size());
    spool_.Fail(bytes.Read(0, bytes.size(), buffer_.data() + start));
    if (!bytes.empty()) Spill();
    return;
  }
  Flush();
  pieces_.push_back({{}, bytes});
  flushed_size_ += bytes.size();
}

void WireWriter::Copy(Window& window, Range range) {
  if (range.size() >= 64 * kKiB) return Splice(window.bytes().Slice(range.begin, range.size()));
  buffer_ += ReadPayload(window, range);
  Spill();
}

void WireWriter::MoveToSpool(std::string_view data) {
  if (data.empty()) return;
  pieces_.push_back({{spool_.size(), spool_.size() + data.size()}, {}});
  flushed_size_ += data.size();
  spool_.Write(data);
}

void WireWriter::Flush() {
  const std::string_view buffered = buffer_;
  size_t done = 0;
  for (; flushed_frames_ < open_.size(); ++flushed_frames_) {
    Frame& frame = open_[flushed_frames_];
    MoveToSpool(buffered.substr(done, frame.length - done));
    done = frame.length + 1;
    frame.piece = pieces_.size();
    frame.start = flushed_size_;
    pieces_.emplace_back();
  }
  MoveToSpool(buffered.substr(done));
  buffer_.clear();
}

absl::StatusOr<Bytes> WireWriter::Finish() {
  RETURN_IF_ERROR(status());
  if (pieces_.empty()) return MemoryBytes(std::move(buffer_), name_);
  Flush();
  ASSIGN_OR_RETURN(const Bytes spooled, spool_.Take());
  std::vector<Bytes> all;
  all.reserve(pieces_.size());
  for (const Piece& piece : pieces_) {
    all.push_back(piece.other.empty() ? spooled.Slice(piece.spooled.begin, piece.spooled.size())
                                      : piece.other);
  }
  return Concatenate(std::move(all), name_);
}

}  // namespace xlatool
