#include "hlo/library/products.h"

#include "core/failure.h"
#include "hlo/ir/backend_config.h"
#include "hlo/library/options.h"

namespace xlatool::library {
namespace {

constexpr std::string_view kGroupedOptions = "grouped_gemm_backend_config";
constexpr size_t kFirstScale = 2, kGlobalScale = 4;

bool IsFrom(const Site& call, std::string_view library) {
  return call.instruction.attributes.call_target().starts_with(library);
}

// Multiplies each block of values by its scale. The shapes give the size of a block.
Term Dequantized(Term values, Term scales) {
  ThrowUnless(scales.dims().size() == values.dims().size(),
              "a factor and its scales differ in rank");
  scales = InF32(scales);
  for (int64_t dim = 0; dim < std::ssize(values.dims()); ++dim) {
    const int64_t size = values.dims()[dim], blocks = scales.dims()[dim];
    ThrowUnless(blocks > 0 && size % blocks == 0, "its scales do not divide a factor into blocks");
    scales = Repeat(scales, dim, size / blocks);
  }
  return InF32(values) * scales;
}

// cuDNN takes the scales in tiles of 128 rows and 4 columns.
// Within a tile, row 32 i + j comes at 4 j + i.
Term Untiled(Term scales) {
  constexpr int64_t kRuns = 4, kRun = 32, kTileRows = kRuns * kRun, kTileColumns = 4;
  const Index& dims = scales.dims();
  ThrowUnless(dims.size() == 2 || dims.size() == 3, "its scales are no matrices");
  const int64_t rows = dims[dims.size() - 2], columns = dims.back();
  ThrowUnless(rows % kTileRows == 0 && columns % kTileColumns == 0,
              "its scales are no whole tiles");
  const int64_t batch = dims.size() == 3 ? dims[0] : 1;
  const Term tiles = Reshape(
      scales, {batch * rows / kTileRows, columns / kTileColumns, kRun, kRuns, kTileColumns});
  return Reshape(Transpose(tiles, {0, 3, 2, 1, 4}), dims);
}

// Scales can be padded with further rows. If the size of a block is known, so can their columns.
Term Unpadded(Term scales, Term values, int64_t block) {
  const int64_t last = std::ssize(values.dims()) - 1;
  scales = Slice(scales, last - 1, 0, values.dims()[last - 1]);
  return block > 0 ? Slice(scales, last, 0, values.dims()[last] / block) : scales;
}

Term ScaledFactor(Formula& formula, const Site& call, size_t side) {
  constexpr int64_t kMxBlock = 32, kNvfp4Block = 16;
  const Term values = formula.Operand(side);
  if (side == 1 && formula.operand_count() == kFirstScale + 1 && IsFrom(call, "__op$"))
    return InF32(values);
  const Term scales = formula.Operand(kFirstScale + side);
  if (IsFrom(call, "__cublas$")) return Dequantized(values, scales);
  ThrowUnless(values.dims().size() >= 2, "a factor is no matrix");
  int64_t block = 0;
  if (IsFrom(call, "__cudnn$")) {
    block = call.operand_shape(kFirstScale).type->name == "f8e8m0fnu" ? kMxBlock : kNvfp4Block;
  } else {
    const Json options = ValueOrThrow(
        BackendOptions(call.instruction.attributes, "block_scaled_dot_backend_config"));
    block = IntegerOption(options, "block_size", 0);
  }
  ThrowUnless(block <= 0 || values.dims().back() % block == 0, "a factor ends within a block");
  const Term in_order = IsFrom(call, "__cudnn$") ? Untiled(scales) : scales;
  return Dequantized(values, Unpadded(in_order, values, block));
}

Term TimesAlpha(Term product, const Json& options) {
  const std::string epilogue = TextOption(options, "epilogue", "DEFAULT");
  if (epilogue != "DEFAULT") Throw(Unsupported("a product with the epilogue ", Quote(epilogue)));
  if (NumberOption(options, "alpha_imag", 0) != 0) Throw(Unsupported("a complex product"));
  return product * NumberOption(options, "alpha_real", 0);
}

Term Multiplied(Term lhs, Term rhs, const Site& call) {
  const std::optional<DotDims> dims = ScaledProductDims(call);
  ThrowUnless(dims.has_value(), "it does not tell which dimensions it contracts");
  lhs.formula->Begin("the product");
  return Dot(lhs, rhs, *dims);
}

}  // namespace

std::optional<DotDims> ScaledProductDims(const Site& call) {
  if (IsFrom(call, "__cublas$"))
    return GemmDims(BackendOptions(call.instruction.attributes, kGemmOptions).value_or(Json()));
  if (call.instruction.operands.empty()) return std::nullopt;
  const int rank = call.operand_shape(0).rank();
  if (rank != 2 && rank != 3) return std::nullopt;
  const Index batch = Sequence(0, rank - 2);
  return DotDims{batch, {rank - 1}, batch, {rank - 1}};
}

std::optional<DotDims> GroupedProductDims(const Site& call) {
  const Json options =
      BackendOptions(call.instruction.attributes, kGroupedOptions).value_or(Json());
  const Json& numbers = options["ragged_dot_dimension_numbers"];
  std::optional<DotDims> dims = GemmDims(numbers);
  if (!dims) return std::nullopt;
  dims->lhs_ragged = IntegersIn(numbers["lhs_ragged_dimensions"]);
  dims->rhs_group = IntegersIn(numbers["rhs_group_dimensions"]);
  return dims;
}

// The operands are the two factors, their scales, and perhaps a scale for the whole product.
Terms DefineScaledProduct(Formula& formula, const Site& call) {
  ThrowUnless(formula.operand_count() <= kGlobalScale + 1, "it has too many operands");
  formula.Begin("the scaled factors");
  const Term lhs = ScaledFactor(formula, call, 0), rhs = ScaledFactor(formula, call, 1);
  const Term product = Multiplied(lhs, rhs, call);
  const bool has_global_scale = formula.operand_count() > kGlobalScale;
  if (!IsFrom(call, "__cublas$"))
    return {has_global_scale ? product * InF32(Reshape(formula.Operand(kGlobalScale), {}))
                             : product};

  constexpr int64_t kBlockScaling = 2;
  const Json options = ValueOrThrow(BackendOptions(call.instruction.attributes, kGemmOptions));
  const int64_t mode = IntegerOption(options, "scale_mode", 0);
  if (mode != 0 && mode != kBlockScaling) Throw(Unsupported("a product with scale_mode ", mode));
  if (has_global_scale || NumberOption(options, "beta", 0) != 0)
    Throw(Unsupported("a block-scaled product with an addend"));
  return {TimesAlpha(product, options)};
}

// The operands are the two factors, the sizes of the groups, and an addend unless beta is 0.
Terms DefineGroupedProduct(Formula& formula, const Site& call) {
  const std::optional<DotDims> dims = GroupedProductDims(call);
  ThrowUnless(dims.has_value(), "its backend_config lacks ragged_dot_dimension_numbers");
  const Json options =
      ValueOrThrow(BackendOptions(call.instruction.attributes, kGroupedOptions))[kGemmOptions];
  formula.Begin("the product");
  const Term product = TimesAlpha(RaggedDot(formula.Operand(0), formula.Operand(1),
                                            formula.Operand(2), *dims, formula.result(0).dims),
                                  options);
  const double beta = NumberOption(options, "beta", 0);
  return {beta == 0 ? product : product + InF32(formula.Operand(3)) * beta};
}

}  // namespace xlatool::library
