// Large allocations: making them cheap, and surviving their failure.

#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <new>
#include <stdexcept>

#include "core/limits.h"
#include "core/status.h"

namespace xlatool {

// Reserves room in a string or a vector. A large one asks for huge pages, since faulting in small
// ones is slow.
template <class Container>
void ReserveLarge(Container& items, size_t count) {
  items.reserve(count);
#if defined(MADV_HUGEPAGE)
  constexpr size_t kPage = 2 * kMiB;
  const size_t bytes = count * sizeof(typename Container::value_type);
  if (bytes < 2 * kPage) return;
  char* const start = reinterpret_cast<char*>(items.data());
  const size_t skip = -reinterpret_cast<uintptr_t>(start) % kPage;
  madvise(start + skip, (bytes - skip) / kPage * kPage, MADV_HUGEPAGE);
#endif
}

// Has the kernel supply these pages at once, on all cores, where it can.
void MapNow(char* start, size_t size);

// For one that is empty.
template <class Container>
void ResizeLarge(Container& items, size_t count) {
  ReserveLarge(items, count);
  MapNow(reinterpret_cast<char*>(items.data()), count * sizeof(typename Container::value_type));
  items.resize(count);
}

// What `work` returns, or an error if memory runs out. `file` may be empty.
template <class Work>
auto CatchOutOfMemory(std::string_view file, Work work) -> decltype(work()) {
  const auto error = [&] { return PastLimit(file, file.empty() ? "" : ": ", "out of memory"); };
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return error();
  } catch (const std::length_error&) {
    return error();
  }
}

}  // namespace xlatool
