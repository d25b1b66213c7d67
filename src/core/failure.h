// How code gives up when nearly every line of it has a check, and almost none fails: the
// interpreter, the readers of StableHLO, and the counting and reducing of modules.
//
// The error travels as an exception, and Catch makes it a status again before it leaves them.

#pragma once

#include <utility>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace xlatool {

[[noreturn]] void Fail(absl::Status error);

inline void Require(bool holds, const char* cause) {
  if (!holds) Fail(Error(cause));
}

inline void RequireOk(const absl::Status& status) {
  if (!status.ok()) Fail(status);
}

template <class T>
T ValueOf(absl::StatusOr<T> result) {
  RequireOk(result.status());
  return *std::move(result);
}

// Running out of memory is an error too.
absl::Status Catch(absl::FunctionRef<void()> work);

}  // namespace xlatool
