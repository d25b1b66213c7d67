// Errors are absl::Status values whose message is ready to show: place first, then cause. The code
// tells bad input from what is not supported, and from what is past a limit.

#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/escape.h"
#include "core/strings.h"

#define RETURN_IF_ERROR(expression)                                            \
  do {                                                                         \
    if (absl::Status outcome_ = (expression); !outcome_.ok()) return outcome_; \
  } while (false)

#define XLATOOL_PASTE_TOKENS(a, b) a##b
#define XLATOOL_PASTE(a, b) XLATOOL_PASTE_TOKENS(a, b)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` can be a declaration.
#define XLATOOL_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                        \
  if (!result.ok()) return result.status();           \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define ASSIGN_OR_RETURN(target, ...) \
  XLATOOL_ASSIGN_OR_RETURN(XLATOOL_PASTE(result_, __LINE__), target, __VA_ARGS__)

namespace xlatool {

template <class... Pieces>
absl::Status Error(const Pieces&... pieces) {
  return absl::InvalidArgumentError(Cat(pieces...));
}

// The input may be right, but this tool cannot handle its kind.
template <class... Pieces>
absl::Status Unsupported(const Pieces&... pieces) {
  return absl::UnimplementedError(Cat(pieces...));
}

// The input may be right, but it is too large or too deep.
template <class... Pieces>
absl::Status PastLimit(const Pieces&... pieces) {
  return absl::ResourceExhaustedError(Cat(pieces...));
}

// For an error that was made with its place, such as by ErrorAt.
inline absl::Status WithCode(absl::StatusCode code, const absl::Status& error) {
  return absl::Status(code, error.message());
}

// Adds to the end of an error's message.
template <class... Pieces>
absl::Status Amended(const absl::Status& error, const Pieces&... pieces) {
  return absl::Status(error.code(), Cat(error.message(), pieces...));
}

inline std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

// Puts `place` in front of an error that does not already start with it.
inline absl::Status In(std::string_view place, absl::Status status) {
  if (status.ok() || MessageOf(status).starts_with(Cat(place, ":"))) return status;
  return absl::Status(status.code(), Cat(place, ": ", status.message()));
}

template <class T>
absl::StatusOr<T> In(std::string_view place, absl::StatusOr<T> result) {
  if (result.ok()) return result;
  return In(place, result.status());
}

}  // namespace xlatool
