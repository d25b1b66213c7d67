// How the interpreter's code gives up.
//
// Nearly every step of a kernel checks sizes, and almost none fails. So within eval/ an error
// travels as an exception, and Catch makes it a status again before it leaves.

#pragma once

#include <utility>

#include "absl/functional/function_ref.h"
#include "core/status.h"

namespace xlatool::eval {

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

}  // namespace xlatool::eval
