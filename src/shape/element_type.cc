#include "shape/element_type.h"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

namespace xlatool {
namespace {

using enum Category;
using enum Specials;

// clang-format off
constexpr auto kTypes = std::to_array<ElementType>({
    {"f32",           11, kFloat,    32, "DT_FLOAT",              "f4",  "float32",            "F32",         {8, 23, 127}},
    {"bf16",          16, kFloat,    16, "DT_BFLOAT16",           "",    "bfloat16",           "BF16",        {8, 7, 127, kIeee, 4}},
    {"f16",           10, kFloat,    16, "DT_HALF",               "f2",  "float16",            "F16",         {5, 10, 15, kIeee, 5}},
    {"f64",           12, kFloat,    64, "DT_DOUBLE",             "f8",  "float64",            "F64",         {11, 52, 1023}},
    {"pred",           1, kPred,      1, "DT_BOOL",               "b1",  "bool",               "BOOL"},
    {"s1",            30, kSigned,    1},
    {"s2",            26, kSigned,    2, "DT_INT2",               "",    "int2"},
    {"s4",            21, kSigned,    4, "DT_INT4",               "",    "int4"},
    {"s8",             2, kSigned,    8, "DT_INT8",               "i1",  "int8",               "I8"},
    {"s16",            3, kSigned,   16, "DT_INT16",              "i2",  "int16",              "I16"},
    {"s32",            4, kSigned,   32, "DT_INT32",              "i4",  "int32",              "I32"},
    {"s64",            5, kSigned,   64, "DT_INT64",              "i8",  "int64",              "I64"},
    {"u1",            31, kUnsigned,  1},
    {"u2",            27, kUnsigned,  2, "DT_UINT2",              "",    "uint2"},
    {"u4",            22, kUnsigned,  4, "DT_UINT4",              "",    "uint4"},
    {"u8",             6, kUnsigned,  8, "DT_UINT8",              "u1",  "uint8",              "U8"},
    {"u16",            7, kUnsigned, 16, "DT_UINT16",             "u2",  "uint16",             "U16"},
    {"u32",            8, kUnsigned, 32, "DT_UINT32",             "u4",  "uint32",             "U32"},
    {"u64",            9, kUnsigned, 64, "DT_UINT64",             "u8",  "uint64",             "U64"},
    {"c64",           15, kComplex,  64, "DT_COMPLEX64",          "c8",  "complex64",          "C64",         {8, 23, 127}},
    {"c128",          18, kComplex, 128, "DT_COMPLEX128",         "c16", "complex128",         "",            {11, 52, 1023}},
    {"f4e2m1fn",      32, kFloat,     4, "DT_FLOAT4_E2M1FN",      "",    "float4_e2m1fn",      "F4",          {2, 1, 1, kNone, 2}},
    {"f6e2m3fn",      36, kFloat,     6, "",                      "",    "float6_e2m3fn",      "",            {2, 3, 1, kNone, 3}},
    {"f6e3m2fn",      35, kFloat,     6, "",                      "",    "float6_e3m2fn",      "",            {3, 2, 3, kNone, 2}},
    {"f8e3m4",        29, kFloat,     8, "",                      "",    "float8_e3m4",        "",            {3, 4, 3, kIeee, 3}},
    {"f8e4m3",        28, kFloat,     8, "",                      "",    "float8_e4m3",        "",            {4, 3, 7, kIeee, 3}},
    {"f8e4m3fn",      20, kFloat,     8, "DT_FLOAT8_E4M3FN",      "",    "float8_e4m3fn",      "F8_E4M3",     {4, 3, 7, kNanAllOnes, 3}},
    {"f8e4m3fnuz",    25, kFloat,     8, "DT_FLOAT8_E4M3FNUZ",    "",    "float8_e4m3fnuz",    "F8_E4M3FNUZ", {4, 3, 8, kNanMinusZero, 3}},
    {"f8e4m3b11fnuz", 23, kFloat,     8, "DT_FLOAT8_E4M3B11FNUZ", "",    "float8_e4m3b11fnuz", "",            {4, 3, 11, kNanMinusZero, 3}},
    {"f8e5m2",        19, kFloat,     8, "DT_FLOAT8_E5M2",        "",    "float8_e5m2",        "F8_E5M2",     {5, 2, 15, kIeee, 2}},
    {"f8e5m2fnuz",    24, kFloat,     8, "DT_FLOAT8_E5M2FNUZ",    "",    "float8_e5m2fnuz",    "F8_E5M2FNUZ", {5, 2, 16, kNanMinusZero, 2}},
    {"f8e8m0fnu",     33, kFloat,     8, "",                      "",    "float8_e8m0fnu",     "F8_E8M0",     {8, 0, 127, kNanAllOnes, 2}},
    {"tuple",         13, kTuple},
    {"token",         17, kToken},
    {"opaque",        14, kOpaque},
    {"buffer",        34, kBuffer},
});
// clang-format on

}  // namespace

constinit const ElementType& kTupleType =
    *std::ranges::find(kTypes, kTuple, &ElementType::category);

std::span<const ElementType> AllElementTypes() { return kTypes; }

const ElementType* FindElementType(std::string_view name) {
  for (const ElementType& type : kTypes) {
    if (type.name.size() == name.size() && type.name[0] == name[0] && type.name == name)
      return &type;
  }
  return nullptr;
}

const ElementType* FindElementType(int number) {
  for (const ElementType& type : kTypes) {
    if (type.number == number) return &type;
  }
  return nullptr;
}

absl::StatusOr<const ElementType*> ParseElementType(std::string_view name) {
  std::vector<std::string> names;
  for (const ElementType& type : kTypes) {
    for (const std::string_view spelling : {type.name, type.numpy_name, type.tensorflow}) {
      if (spelling.empty() || !type.is_array()) continue;
      if (spelling == name) return &type;
      names.emplace_back(spelling);
    }
  }
  return Error("unknown element type ", Quote(name), DidYouMean(name, names));
}

}  // namespace xlatool
