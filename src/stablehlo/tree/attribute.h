// MLIR's attributes and locations. Each has one form here, whichever way it was written.

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.h"
#include "stablehlo/tree/type.h"

namespace xlatool::stablehlo {

struct Attribute;

struct Entry {
  std::string_view name;  // Empty in a list.
  const Attribute* value;
};
using Entries = std::vector<Entry>;

struct Attribute {
  enum class Kind : uint8_t {
    kUnit,
    kInteger,     // `integer` and `type`. A boolean is an i1.
    kFloat,       // `real` and `type`.
    kString,      // `text`, as for the next three.
    kSymbol,      // Without the `@`.
    kWord,        // An enumerator.
    kForeign,     // As MLIR prints it. All of Shardy's attributes are of this kind.
    kType,        // `type`
    kIntegers,    // `numbers`
    kList,        // `entries`, as for the next two.
    kDictionary,  // Sorted by name.
    kStruct,      // Such as `#stablehlo.dot<...>`. Its fields count as attributes of the op.
    kDense,       // `data`, and a tensor's `type`.
    kArray,       // The same, written `array<i64: 1, 2>`.
    // Locations.
    kNowhere,
    kPosition,  // `text` is a file. `numbers` are the line and column of its start and its end.
    kNamed,     // `text`, around one entry.
    kCallSite,  // The entries are the callee and the caller.
    kFused,     // `entries`
  };

  Kind kind;
  const Type* type = nullptr;
  int64_t integer = 0;
  double real = 0;
  std::string_view text;
  Index numbers;
  Entries entries;
  // In memory. As in a Literal, but only one element if all are equal, and none if they are elided.
  Bytes data;
  // Of the whole attribute, counting a shared part each time that it is used.
  int32_t depth = 0, parts = 1;

  // Null if there is no such entry.
  const Attribute* Find(std::string_view name) const;
};

// Looks inside structs too.
const Attribute* FindEntry(const Entries& entries, std::string_view name);

// The names of an enum's values, by their numbers in bytecode.
using Enumerators = std::span<const std::string_view>;
inline constexpr std::string_view kDirections[] = {"EQ", "NE", "GE", "GT", "LE", "LT"};
inline constexpr std::string_view kComparisons[] = {"NOTYPE", "FLOAT", "TOTALORDER", "SIGNED",
                                                    "UNSIGNED"};
inline constexpr std::string_view kAccuracyModes[] = {"DEFAULT", "HIGHEST", "TOLERANCE"};
// These have the same numbers in HLO.
inline constexpr std::string_view kFftTypes[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
inline constexpr std::string_view kPrecisions[] = {"DEFAULT", "HIGH", "HIGHEST"};
inline constexpr std::string_view kRngAlgorithms[] = {"DEFAULT", "THREE_FRY", "PHILOX"};
inline constexpr std::string_view kDistributions[] = {"INVALID", "UNIFORM", "NORMAL"};
inline constexpr std::string_view kTransposes[] = {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE",
                                                   "ADJOINT"};

// As MLIR spells it, so that XLA can parse it again. An enumerator becomes a string, and a
// struct a dictionary. It fails for a location.
std::string AttributeText(const Attribute& attribute);
std::string QuotedString(std::string_view text);
// Quoted only if it has to be.
std::string NameText(std::string_view name);

}  // namespace xlatool::stablehlo
