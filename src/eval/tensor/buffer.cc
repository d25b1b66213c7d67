#include "eval/tensor/buffer.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <new>
#include <set>

#include "core/failure.h"
#include "core/limits.h"

namespace xlatool::eval {
namespace {

constexpr int64_t kLargeBytes = 64 * kKiB, kHugePage = 2 * kMiB;

// Returns how much the kept blocks may add to the peak.
int64_t SpareBytes(int64_t peak_bytes) {
  return std::max(std::clamp<int64_t>(peak_bytes / 4, 8 * kMiB, 256 * kMiB), peak_bytes / 16);
}

// Keeps freed memory for reuse, since the kernel has to clear each fresh page. Neighbouring ranges
// are joined, and a block is cut from the smallest range that holds it.
class BlockPool {
 public:
  // Returns null if no range is large enough.
  char* Take(int64_t bytes) {
    const auto fitting = by_size_.lower_bound({bytes, nullptr});
    if (fitting == by_size_.end()) return nullptr;
    const auto [size, data] = *fitting;
    Remove(data, size);
    if (size > bytes) Insert(data + bytes, size - bytes);
    return data;
  }

  void Keep(char* data, int64_t bytes) {
    if (const auto next = by_address_.find(data + bytes); next != by_address_.end()) {
      bytes += next->second;
      Remove(next->first, next->second);
    }
    if (const auto next = by_address_.lower_bound(data); next != by_address_.begin()) {
      const auto [start, size] = *std::prev(next);
      if (start + size == data) {
        Remove(start, size);
        return Insert(start, size + bytes);
      }
    }
    Insert(data, bytes);
  }

  // Gives the smallest ranges back to the system, until at most `bytes` are kept.
  void ReleaseDownTo(int64_t bytes) {
    while (kept_bytes_ > std::max<int64_t>(bytes, 0)) {
      const auto [size, data] = *by_size_.begin();
      munmap(data, size);
      Remove(data, size);
    }
  }

  int64_t kept_bytes() const { return kept_bytes_; }

 private:
  void Insert(char* data, int64_t bytes) {
    by_address_.emplace(data, bytes);
    by_size_.emplace(bytes, data);
    kept_bytes_ += bytes;
  }

  void Remove(char* data, int64_t bytes) {
    by_address_.erase(data);
    by_size_.erase({bytes, data});
    kept_bytes_ -= bytes;
  }

  std::map<char*, int64_t> by_address_;
  std::set<std::pair<int64_t, char*>> by_size_;
  int64_t kept_bytes_ = 0;
};

// The memory of all large tensors.
class Heap {
 public:
  static Heap& Get() {
    static Heap& heap = *new Heap;
    return heap;
  }

  struct Block {
    char* data;
    bool is_fresh;  // If so, it holds zeros.
  };

  Block Take(int64_t bytes) {
    const std::lock_guard lock(mutex_);
    if (bytes > limit_ - live_bytes_)
      Throw(PastLimit("it needs more than the ", HumanBytes(limit_), " of memory that it may use"));
    peak_bytes_ = std::max(peak_bytes_, live_bytes_ + bytes);
    char* data = PoolFor(bytes).Take(bytes);
    const bool is_fresh = !data;
    if (is_fresh) {
      const int64_t spare = SpareBytes(peak_bytes_);
      const int64_t room = std::min(limit_, peak_bytes_ + spare) - live_bytes_ - bytes;
      huge_.ReleaseDownTo(room - ordinary_.kept_bytes());
      ordinary_.ReleaseDownTo(room);
      data = MapPages(bytes);
    }
    live_bytes_ += bytes;
    return {data, is_fresh};
  }

  void Return(char* data, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    live_bytes_ -= bytes;
    PoolFor(bytes).Keep(data, bytes);
  }

  void SetLimit(int64_t bytes) { limit_ = bytes; }

 private:
  static char* MapPages(int64_t bytes) {
    void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) throw std::bad_alloc();
    if (bytes >= kHugePage) madvise(data, bytes, MADV_HUGEPAGE);
    return static_cast<char*>(data);
  }

  // Small blocks are kept apart, so that they do not cut up the large ranges.
  BlockPool& PoolFor(int64_t bytes) { return bytes >= kHugePage ? huge_ : ordinary_; }

  std::mutex mutex_;
  BlockPool ordinary_, huge_;
  int64_t live_bytes_ = 0, peak_bytes_ = 0, limit_ = INT64_MAX;
};

// Rounds a size up. Linux aligns a mapping to huge pages if its size is a multiple of them.
int64_t BlockSize(int64_t bytes) {
  const int64_t unit = bytes >= kHugePage + kHugePage / 2 ? kHugePage : kLargeBytes;
  return bytes > INT64_MAX - unit ? bytes : (bytes + unit - 1) / unit * unit;
}

}  // namespace

std::shared_ptr<char> Allocate(int64_t bytes, Contents contents) {
  if (bytes < kLargeBytes) {
    using Unit = std::max_align_t;
    std::shared_ptr<Unit[]> units =
        std::make_shared_for_overwrite<Unit[]>((bytes + sizeof(Unit) - 1) / sizeof(Unit));
    char* const data = reinterpret_cast<char*>(units.get());
    if (contents == Contents::kZeros) std::memset(data, 0, bytes);
    return {std::move(units), data};
  }
  const int64_t size = BlockSize(bytes);
  const Heap::Block block = Heap::Get().Take(size);
  if (contents == Contents::kZeros && !block.is_fresh) std::memset(block.data, 0, bytes);
  return {block.data, [size](char* data) { Heap::Get().Return(data, size); }};
}

void SetMemoryLimit(int64_t bytes) { Heap::Get().SetLimit(bytes); }

int64_t AvailableMemory() {
  int64_t bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (rlimit limit; getrlimit(RLIMIT_AS, &limit) == 0 && std::cmp_less(limit.rlim_cur, bytes))
    bytes = static_cast<int64_t>(limit.rlim_cur);
  if (int64_t limit = 0; std::ifstream("/sys/fs/cgroup/memory.max") >> limit)
    bytes = std::min(bytes, limit);
  return bytes;
}

}  // namespace xlatool::eval
