// Message types, as small tables made from protobuf's descriptors. They live until exit.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"
#include "message/wire.h"

namespace xlatool {

enum class Kind : uint8_t {
  kInt32,
  kInt64,
  kUint32,
  kUint64,
  kSint32,
  kSint64,
  kBool,
  kEnum,  // The kinds up to here are varints.
  kFixed32,
  kSfixed32,
  kFloat,
  kFixed64,
  kSfixed64,
  kDouble,
  kString,
  kBytes,
  kMessage,
};

constexpr WireType WireTypeOf(Kind kind) {
  if (kind <= Kind::kEnum) return WireType::kVarint;
  if (kind <= Kind::kFloat) return WireType::kFixed32;
  return kind <= Kind::kDouble ? WireType::kFixed64 : WireType::kBytes;
}

constexpr bool IsUnsigned(Kind kind) {
  return kind == Kind::kUint32 || kind == Kind::kUint64 || kind == Kind::kFixed32 ||
         kind == Kind::kFixed64;
}

struct EnumType {
  std::string name;
  std::map<int32_t, std::string> names;
  std::map<std::string, int32_t, std::less<>> numbers;
};

struct MessageType;

struct Field {
  std::string name, json_name;
  uint32_t number = 0;
  Kind kind = Kind::kInt32;
  bool repeated = false;
  bool packed = false;
  bool has_presence = false;  // If false, the default value is the same as no value.
  int oneof = -1;
  const MessageType* message = nullptr;
  const EnumType* enumeration = nullptr;

  bool is_scalar() const { return kind < Kind::kString; }
  inline bool is_map() const;
};

struct MessageType {
  std::string name;  // The full name, including the package.
  bool is_map_entry = false;
  std::vector<Field> fields;  // Sorted by number.
  // Every name that text may use: a field's own, its JSON name, and names from older releases.
  std::map<std::string, const Field*, std::less<>> by_name;
  // Names of fields that no longer exist.
  std::set<std::string, std::less<>> retired;

  const Field* Find(uint32_t number) const;
  const Field* Find(std::string_view field_name) const;
  // Returns the number of a field that is known to exist.
  uint32_t Number(std::string_view field_name) const { return Find(field_name)->number; }
  std::string_view short_name() const { return std::string_view(name).substr(name.rfind('.') + 1); }
};

bool Field::is_map() const { return message && message->is_map_entry; }

// A message is its wire bytes and a type to read them by.
struct Message {
  const MessageType* type = nullptr;
  Bytes bytes;
};

// Returns a type from proto/ by its full name. Code that interprets fields uses these types.
const MessageType& BuiltinType(std::string_view full_name);

// Returns the type to print and parse with: the built-in one, overlaid with the user's schema.
// A name without a package is looked up in `xla` and `tensorflow`.
absl::StatusOr<const MessageType*> FindType(std::string_view name);

// Loads a FileDescriptorSet. Its fields take precedence in FindType from then on.
absl::Status UseSchema(const Bytes& descriptor_set);

// Keeps libprotobuf from logging errors to stderr, since the callers report them.
void SilenceProtobuf();

}  // namespace xlatool
