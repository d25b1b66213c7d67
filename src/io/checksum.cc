#include "io/checksum.h"

#include <libdeflate.h>
#include <zlib.h>

#include <atomic>
#include <vector>

#include "core/limits.h"

namespace xlatool {
namespace {

// A block is summed when a read first touches it. One that the read covers only in part is read
// again whole.
class CheckedSource final : public Source {
 public:
  CheckedSource(Bytes bytes, uint32_t wanted, std::function<absl::Status()> on_mismatch)
      : Source(bytes.name(), bytes.size()),
        bytes_(std::move(bytes)),
        wanted_(wanted),
        on_mismatch_(std::move(on_mismatch)),
        blocks_((size() + kBlockBytes - 1) / kBlockBytes),
        unsummed_(blocks_.size()) {}

  absl::Status Read(uint64_t offset, size_t size, char* out) const override {
    RETURN_IF_ERROR(bytes_.Read(offset, size, out));
    for (uint64_t i = offset / kBlockBytes; i * kBlockBytes < offset + size; ++i) {
      if (!blocks_[i].is_claimed.exchange(true)) RETURN_IF_ERROR(Sum(i, offset, {out, size}));
    }
    return is_damaged_ ? damage_ : absl::OkStatus();
  }

 private:
  static constexpr uint64_t kBlockBytes = 64 * kKiB;

  struct Block {
    std::atomic<bool> is_claimed = false;
    uLong sum = 0;
  };

  Bytes BlockAt(uint64_t i) const { return bytes_.Slice(i * kBlockBytes, kBlockBytes); }

  // Sums block `i`. `read` holds the bytes from `offset` on.
  absl::Status Sum(uint64_t i, uint64_t offset, std::string_view read) const {
    const uint64_t start = i * kBlockBytes, size = BlockAt(i).size();
    std::string whole;
    if (start >= offset && start + size <= offset + read.size()) {
      read = read.substr(start - offset, size);
    } else {
      ASSIGN_OR_RETURN(whole, BlockAt(i).ReadAll());
      read = whole;
    }
    blocks_[i].sum = libdeflate_crc32(0, read.data(), read.size());
    if (--unsummed_ > 0) return absl::OkStatus();
    uLong sum = 0;
    for (uint64_t block = 0; block < blocks_.size(); ++block)
      sum = crc32_combine(sum, blocks_[block].sum, static_cast<z_off_t>(BlockAt(block).size()));
    if (sum != wanted_) damage_ = on_mismatch_();
    is_damaged_ = !damage_.ok();
    return absl::OkStatus();
  }

  Bytes bytes_;
  uint32_t wanted_;
  std::function<absl::Status()> on_mismatch_;
  mutable std::vector<Block> blocks_;
  mutable std::atomic<size_t> unsummed_;
  mutable absl::Status damage_;  // Other threads read it only once `is_damaged_` is set.
  mutable std::atomic<bool> is_damaged_ = false;
};

}  // namespace

uint32_t ChecksumOf(Window& window, uint64_t begin, uint64_t end) {
  uint32_t sum = 0;
  window.ForEachChunk(begin, end, [&](std::string_view chunk) {
    sum = libdeflate_crc32(sum, chunk.data(), chunk.size());
  });
  return sum;
}

Bytes CheckedOnceRead(Bytes bytes, uint32_t wanted, std::function<absl::Status()> on_mismatch) {
  return Bytes(std::make_shared<CheckedSource>(std::move(bytes), wanted, std::move(on_mismatch)));
}

}  // namespace xlatool
