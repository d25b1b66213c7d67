#include "hlo/ir/product_arithmetic.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "hlo/ir/backend_config.h"
#include "hlo/ir/targets.h"
#include "proto/xla/hlo.pb.h"

namespace xlatool {
namespace {

using Precisions = xla::PrecisionConfig;
using TermFormat = ProductArithmetic::Format;

struct TermFormatRow {
  const char* name;
  int mantissa_bits;
};
constexpr auto kTermFormats =
    std::to_array<TermFormatRow>({{"f32", 23}, {"tf32", 10}, {"bf16", 7}, {"f16", 10}});

// A call of cuBLAS has its precision config in the JSON of its backend_config.
Precisions PrecisionsOf(const Instruction& product) {
  Precisions precisions;
  if (TargetOf(product).work != Target::Work::kProduct) {
    xla::HloInstructionProto proto;
    return LoadAttributes(product, proto).ok() ? proto.precision_config() : precisions;
  }
  const Json options = BackendOptions(product.attributes, kGemmOptions).value_or(Json());
  const auto name_in = [](const Json& value) {
    return value.As<std::string>() ? *value.As<std::string>() : "";
  };
  Precisions::Algorithm algorithm{};
  if (Precisions::Algorithm_Parse(name_in(options["precision_config"]["algorithm"]), &algorithm))
    precisions.set_algorithm(algorithm);
  for (const Json& item : options["precision_config"]["operand_precision"].items()) {
    Precisions::Precision precision{};
    if (Precisions::Precision_Parse(name_in(item), &precision))
      precisions.add_operand_precision(precision);
  }
  return precisions;
}

}  // namespace

int ProductArithmetic::terms() const { return passes <= 3 ? (passes + 1) / 2 : 3; }

int ProductArithmetic::mantissa_bits() const {
  return kTermFormats[static_cast<size_t>(format)].mantissa_bits;
}

double ProductArithmetic::Roundoff() const {
  const int bits = std::min((mantissa_bits() + 1) * terms(), kTermFormats[0].mantissa_bits + 1);
  return std::ldexp(1, -bits);
}

std::string ProductArithmetic::ToString() const {
  return Cat(passes > 1 ? Cat(passes, " passes of ") : "",
             kTermFormats[static_cast<size_t>(format)].name);
}

ProductArithmetic ArithmeticOf(const Instruction& product, F32Products chip) {
  const Precisions precisions = PrecisionsOf(product);
  switch (precisions.algorithm()) {
    case Precisions::ALG_UNSET: break;
    case Precisions::ALG_DOT_F16_F16_F16:
    case Precisions::ALG_DOT_F16_F16_F32: return {TermFormat::kF16};
    case Precisions::ALG_DOT_BF16_BF16_BF16:
    case Precisions::ALG_DOT_BF16_BF16_F32: return {TermFormat::kBf16};
    case Precisions::ALG_DOT_BF16_BF16_F32_X3: return {TermFormat::kBf16, 3};
    case Precisions::ALG_DOT_BF16_BF16_F32_X6: return {TermFormat::kBf16, 6};
    case Precisions::ALG_DOT_BF16_BF16_F32_X9: return {TermFormat::kBf16, 9};
    case Precisions::ALG_DOT_TF32_TF32_F32: return {TermFormat::kTf32};
    case Precisions::ALG_DOT_TF32_TF32_F32_X3: return {TermFormat::kTf32, 3};
    default: return {};
  }
  const auto asks_for = [&](Precisions::Precision precision) {
    return std::ranges::count(precisions.operand_precision(), precision) > 0;
  };
  if (chip == F32Products::kTf32 && !asks_for(Precisions::HIGHEST)) return {TermFormat::kTf32};
  if (chip != F32Products::kBf16) return {};
  if (asks_for(Precisions::HIGHEST)) return {TermFormat::kBf16, 6};
  return {TermFormat::kBf16, asks_for(Precisions::HIGH) ? 3 : 1};
}

}  // namespace xlatool
