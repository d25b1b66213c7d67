// Fetches the next block of some arrays into the cache while the current one is computed.

#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "eval/tensor/tasks.h"

namespace xlatool::eval {

// The CPU takes only a few requests at a time, so asking for a whole block at once would only move
// the wait. This asks for one line at each call.
class Prefetcher {
 public:
  explicit Prefetcher(std::span<const std::string_view> ranges) : ranges_(ranges) {}

  void FetchLine() {
    constexpr int kToRead = 0, kIntoL2 = 2;
    if (left_ <= 0) [[unlikely]] {
      if (ranges_.empty()) return;
      left_ = std::ssize(ranges_[0]);
      end_ = ranges_[0].data() + left_;
      ranges_ = ranges_.subspan(1);
    }
    __builtin_prefetch(end_ - left_, kToRead, kIntoL2);
    left_ -= kCacheLine;
  }

 private:
  std::span<const std::string_view> ranges_;
  const char* end_ = nullptr;
  int64_t left_ = 0;
};

}  // namespace xlatool::eval
