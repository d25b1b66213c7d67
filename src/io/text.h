// From bytes to the text that parsers see: UTF-8, with `\n`.

#pragma once

#include <optional>
#include <string>

#include "io/source.h"

namespace xlatool {

struct DecodedText {
  Bytes bytes;
  // A log can hold a few control characters, and so can a binary message with long names.
  bool could_be_binary = false;
  // About the first byte outside quotes that is not UTF-8. Such bytes stay as they are.
  absl::Status encoding_fault;
};

// The bytes as text that has been through CleanPastedText, or nothing if they are binary. Text is
// UTF-8 unless a byte order mark says otherwise.
absl::StatusOr<std::optional<DecodedText>> DecodeText(const Bytes& bytes);

// For an error about a file that DecodeText took for binary: a further line if its start is text
// in some other encoding, else "".
std::string EncodingAdvice(std::string_view head);

// Opens a file that has to be text, compressed or not.
absl::StatusOr<Bytes> OpenTextFile(const std::string& path);

}  // namespace xlatool
