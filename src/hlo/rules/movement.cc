// The rules of operations that make arrays or rearrange their elements.
#include <algorithm>
#include <climits>

#include "hlo/rules/check.h"
#include "literal/proto.h"
#include "shape/size.h"

namespace xlatool::rules {
namespace {

// The rule for a result that has its declared sizes and the operand's element type.
Expected DeclaredWithOperandType(Check& check) {
  return {WithType(check.declared(), *check.Array(0).type), "the result has the operand's type"};
}

// The operands from `first` on must be a scalar for each dimension or, in old programs, one vector.
void RequireStartIndices(Check& check, size_t first) {
  const int rank = check.operand(0).rank();
  const size_t count = check.operand_count() - first;
  const bool is_vector = count == 1 && check.operand(first).rank() == 1;
  if (!is_vector)
    check.RequireCount(count, rank, Focus::Operand(0), "there is a start index for each dimension");
  for (size_t i = first; i < check.operand_count(); ++i) {
    const ElementType& type = *check.operand(first).type;
    check.Require(IsIntegral(type), Focus::Operand(i), "start indices are integers");
    check.RequireExactShape(check.operand(i), is_vector ? ArrayShape(type, {rank}) : ScalarOf(type),
                            Focus::Operand(i), "start indices are scalars of one type");
  }
}

void RequireFit(Check& check, const Index& sizes, const Focus& focus) {
  const Shape& whole = check.operand(0);
  if (!check.RequireCount(sizes.size(), whole.rank(), focus, "the slice has the operand's rank"))
    return;
  for (int i = 0; i < whole.rank(); ++i) {
    check.Require(whole.dims[i] == kUnbounded || (sizes[i] >= 0 && sizes[i] <= whole.dims[i]),
                  focus, "the slice fits within the operand");
  }
}

void RequireSizeFitsS32(Check& check, const Dim& dim) {
  check.Require(dim.size <= INT32_MAX, Focus::Operand(0), "the dimension's size fits in s32");
}

}  // namespace

Expected Parameter(Check& check) { return check.AsDeclared(); }

Expected Constant(Check& check) {
  const Instruction& constant = check.site().instruction;
  if (constant.is_elided_constant()) return check.AsDeclared();
  const absl::StatusOr<Literal> value = ReadLiteralProto(constant.literal);
  if (!check.Require(value.ok(), {}, value.ok() ? "" : MessageOf(value.status())))
    return check.AsDeclared();
  return {value->shape, "the result has the value's shape"};
}

Expected Iota(Check& check) {
  const Shape& shape = check.declared();
  check.Require(shape.is_array() && shape.type->category != Category::kPred, {},
                "the result is an array of numbers");
  check.RequireDim(shape, check.only_dimension(), "iota_dimension");
  return check.AsDeclared();
}

Expected Broadcast(Check& check) {
  const Shape& operand = check.Array(0);
  const Index dimensions = check.attributes().dimensions();
  if (!check.has_declared()) {
    // XLA's parser takes `dimensions` as new leading sizes here.
    Dims dims = DimsOf(operand);
    for (auto size = dimensions.rbegin(); size != dimensions.rend(); ++size)
      dims.insert(dims.begin(), {*size});
    return {ArrayOf(*operand.type, dims)};
  }
  const Focus focus = Focus::Attribute("dimensions");
  if (check.RequireCount(dimensions.size(), operand.rank(), focus,
                         "dimensions has a place for each dimension of the operand")) {
    for (int i = 0; i < operand.rank(); ++i) {
      check.RequireSize(check.RequireDim(check.declared(), dimensions[i], "dimensions").size,
                        operand.dims[i], {}, "each dimension of the operand keeps its size");
    }
  }
  return DeclaredWithOperandType(check);
}

Expected Reshape(Check& check) {
  if (!check.operand(0).is_unbounded() && !check.declared().is_unbounded())
    check.RequireSize(Product(check.declared().dims), Product(check.Array(0).dims), {},
                      "the result has as many elements as the operand");
  return DeclaredWithOperandType(check);
}

Expected DynamicReshape(Check& check) {
  check.RequireCount(check.operand_count() - 1, check.declared().rank(), Focus::Operand(0),
                     "a size follows the operand for each dimension of the result");
  for (size_t i = 1; i < check.operand_count(); ++i)
    check.Require(check.operand(i).type->name == "s32", Focus::Operand(i), "sizes are s32");
  return Reshape(check);
}

// XLA checks a bitcast only once layouts are final, as they are in a scheduled module. Tiled shapes
// are skipped, because their size in memory depends on the backend.
Expected Bitcast(Check& check) {
  if (!check.site().module.is_scheduled) return check.AsDeclared();
  const auto plain_bytes = [](const Shape& shape) {
    const bool is_packable = shape.type->bits % CHAR_BIT != 0;
    const bool is_plain =
        shape.is_array() && !shape.is_tiled() && !is_packable && !shape.is_dynamic();
    return is_plain ? ByteSize(shape) : std::nullopt;
  };
  const std::optional<int64_t> from = plain_bytes(check.operand(0)),
                               to = plain_bytes(check.declared());
  if (from && to) check.RequireSize(*to, *from, {}, "the result has as many bytes as the operand");
  return check.AsDeclared();
}

// The layout is permuted too, so that the data would not have to move.
Expected Transpose(Check& check) {
  const Shape& operand = check.Array(0);
  const Index order = check.attributes().dimensions();
  check.RequireCount(order.size(), operand.rank(), Focus::Attribute("dimensions"),
                     "dimensions names each dimension of the operand");
  check.RequireDims(order, operand.rank(), "dimensions");
  Dims dims;
  for (const int64_t dim : order) dims.push_back(check.RequireDim(operand, dim, "dimensions"));
  Shape shape = ArrayOf(*operand.type, dims);
  shape.layout = operand.layout;
  if (shape.layout) {
    for (int64_t& dim : shape.layout->minor_to_major)
      dim = std::ranges::find(order, dim) - order.begin();
  }
  return {shape, "the result has the operand's sizes in the order of dimensions"};
}

Expected Reverse(Check& check) {
  check.RequireDims(check.attributes().dimensions(), check.Array(0).rank(), "dimensions");
  return Operand(check);
}

Expected Concatenate(Check& check) {
  const Shape& first = check.Array(0);
  const int64_t along = check.only_dimension();
  Dim total = check.RequireDim(first, along, "dimensions");
  if (!check.inference_error().empty()) return check.AsDeclared();
  Dims dims = DimsOf(first);
  for (size_t i = 1; i < check.operand_count(); ++i) {
    const Shape& next = check.Array(i);
    dims[along].size = SizeAt(next, along);
    check.RequireShape(next, ArrayOf(*first.type, dims), Focus::Operand(i),
                       "the operands differ only in the joined dimension");
    const Dim more = check.RequireDim(next, along, "dimensions");
    const bool is_unbounded = total.size == kUnbounded || more.size == kUnbounded;
    total = {is_unbounded ? kUnbounded : check.Add(total.size, more.size),
             total.is_dynamic || more.is_dynamic};
  }
  dims[along] = total;
  return {ArrayOf(*first.type, dims), "the joined dimension is the sum of the operands'"};
}

Expected Pad(Check& check) {
  constexpr std::string_view kRank = "padding has an entry for each dimension";
  const Shape& operand = check.Array(0);
  const std::vector<PadDim> padding = check.attributes().padding();
  const Focus focus = Focus::Attribute("padding");
  check.RequireShape(check.operand(1), ScalarOf(*operand.type), Focus::Operand(1),
                     "the padding value is a scalar of the operand's type");
  if (!check.RequireForInference(check.RequireCount(padding.size(), operand.rank(), focus, kRank),
                                 focus, kRank))
    return check.AsDeclared();
  Dims dims = DimsOf(operand);
  for (size_t i = 0; i < dims.size(); ++i) {
    check.Require(padding[i].interior >= 0, focus, "interior padding is not negative");
    if (dims[i].size == kUnbounded) continue;
    const int64_t spread = check.Dilate(dims[i].size, check.Add(padding[i].interior, 1));
    dims[i].size = check.Add(check.Add(spread, padding[i].low), padding[i].high);
    check.Require(dims[i].size >= 0, focus, "padding cuts off no more than there is");
  }
  return {ArrayOf(*operand.type, dims), "each size grows by the low, high and interior padding"};
}

Expected Slice(Check& check) {
  const Shape& operand = check.Array(0);
  const std::vector<SliceDim> slice = check.attributes().slice();
  const Focus focus = Focus::Attribute("slice");
  check.RequireCount(slice.size(), operand.rank(), focus, "slice has a range for each dimension");
  Dims dims;
  for (const auto& [start, limit, stride] : slice) {
    const int64_t size = SizeAt(operand, std::ssize(dims));
    const bool is_within = start >= 0 && start <= limit && (size == kUnbounded || limit <= size);
    if (!check.Require(is_within, focus, "each range runs forwards within the operand") ||
        !check.Require(stride > 0, focus, "strides are positive"))
      break;
    dims.push_back({start == limit ? 0 : (limit - start - 1) / stride + 1});
  }
  return {ArrayOf(*operand.type, dims), "each size is its range's length over its stride"};
}

Expected DynamicSlice(Check& check) {
  const Shape& operand = check.Array(0);
  const Index sizes = check.attributes().slice_sizes();
  RequireStartIndices(check, 1);
  RequireFit(check, sizes, Focus::Attribute("dynamic_slice_sizes"));
  return {ArrayShape(*operand.type, sizes), "the result has the sizes in dynamic_slice_sizes"};
}

Expected DynamicUpdateSlice(Check& check) {
  if (check.operand(0).type->category == Category::kBuffer) return Operand(check);
  const Shape &operand = check.Array(0), &update = check.Array(1);
  RequireStartIndices(check, 2);
  check.Require(SameTypeOrFloats(*operand.type, *update.type), Focus::Operand(1),
                "the update has the operand's type");
  RequireFit(check, update.dims, Focus::Operand(1));
  return Operand(check);
}

Expected GetDimensionSize(Check& check) {
  const int64_t dim = check.only_dimension();
  if (check.RequireDims({dim}, check.operand(0).rank(), "dimensions"))
    RequireSizeFitsS32(check, check.RequireDim(check.operand(0), dim, "dimensions"));
  return {ScalarOf(TypeNamed("s32")), "a size is s32[]"};
}

Expected SetDimensionSize(Check& check) {
  Shape shape = check.operand(0);
  const int64_t dim = check.only_dimension();
  RequireSizeFitsS32(check, check.RequireDim(shape, dim, "dimensions"));
  check.RequireExactShape(check.operand(1), ScalarOf(TypeNamed("s32")), Focus::Operand(1),
                          "a size is s32[]");
  if (check.inference_error().empty()) shape.dynamic[dim] = true;
  return {shape, "the result has the operand's type and bounds"};
}

Expected Rng(Check& check) {
  if (!check.RequireCount(check.operand_count(), 2, {}, "a distribution has two parameters"))
    return check.AsDeclared();
  const ElementType& type = *check.Array(0).type;
  for (const size_t i : {0, 1}) {
    check.RequireExactShape(check.operand(i), ScalarOf(type), Focus::Operand(i),
                            "the parameters are scalars of one type");
  }
  const Distribution distribution = check.attributes().distribution();
  const Focus focus = Focus::Attribute("distribution");
  check.Require(distribution != Distribution::kUnset, focus, "it is uniform or normal");
  check.Require(!type.is_complex(), Focus::Operand(0), "random numbers are real");
  check.Require(type.is_float() || distribution != Distribution::kNormal, focus,
                "only floats are normally distributed");
  return DeclaredWithOperandType(check);
}

Expected RngBitGenerator(Check& check) {
  const Shape& declared = check.declared();
  if (!declared.is_tuple() || declared.children.empty()) {
    check.Require(!declared.is_tuple(), {}, "the result holds random bits");
    return check.AsDeclared();
  }
  return {TupleShape({check.operand(0), declared.children.back()}),
          "the result is the new state and the bits"};
}

Expected RngState(Check& /*check*/) {
  return {ArrayShape(TypeNamed("u64"), {2}), "the state is 128 bits"};
}

}  // namespace xlatool::rules
