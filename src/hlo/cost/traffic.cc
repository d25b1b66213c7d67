#include "hlo/cost/traffic.h"

#include <algorithm>
#include <climits>

#include "hlo/ir/targets.h"
#include "hlo/ir/uses.h"
#include "shape/size.h"

namespace xlatool {
namespace {

// A tuple is only its table of pointers, and a dynamic array is followed by its sizes.
double OwnBytes(const Shape& shape) {
  const size_t sizes = shape.is_dynamic() ? shape.rank() * sizeof(int32_t) : 0;
  return static_cast<double>(ByteSize(shape).value_or(0)) + static_cast<double>(sizes);
}

// Returns 0 if the operand is missing, as it can be in an invalid module.
double OperandBytes(const Site& site, size_t i) {
  return i < site.instruction.operands.size() ? OwnBytes(site.operand_shape(i)) : 0;
}

bool KeepsMemoryOrder(const Site& transpose) {
  const Index dims = transpose.instruction.attributes.dimensions();
  Index order = transpose.instruction.shape->shape.minor_to_major();
  if (dims.size() != order.size()) return false;
  for (int64_t& dim : order) dim = dims[dim];
  return order == transpose.operand_shape(0).minor_to_major();
}

// Each update is read, and so is the element that it changes, which is then written.
double ScatterBytes(const Site& site) {
  const size_t arrays = site.instruction.operands.size() / 2;
  double bytes = OperandBytes(site, arrays);
  for (size_t i = 0; i < arrays; ++i) bytes += 3 * OperandBytes(site, arrays + 1 + i);
  return bytes;
}

class FusionTraffic {
 public:
  FusionTraffic(const Site& fusion, bool sees_through_bitcasts)
      : site_(fusion),
        body_(fusion.callee(0)),
        uses_(body_),
        sees_through_bitcasts_(sees_through_bitcasts) {}

  double Total() const {
    double bytes = Written(body_.root, true);
    for (const int32_t parameter : body_.parameters) bytes += Read(parameter);
    for (const Instruction& inner : body_.instructions) {
      const Shape& shape = inner.shape->shape;
      if (inner.op() == Op::kConstant && shape.is_array() && Product(shape.dims) > 1)
        bytes += OwnBytes(shape);
    }
    return bytes;
  }

 private:
  double Written(int32_t position, bool is_root) const {
    const Instruction& inner = body_.instructions[position];
    if (inner.op() == Op::kDynamicUpdateSlice) return OperandBytes({site_.module, body_, inner}, 1);
    if (inner.op() != Op::kTuple || !is_root) return ArrayBytes(inner.shape->shape);
    double bytes = 0;
    for (const int32_t element : inner.operands) bytes += Written(element, false);
    return bytes;
  }

  double Read(int32_t position) const {
    const Shape& shape = body_.instructions[position].shape->shape;
    double bytes = 0;
    bool is_read_whole = false;
    for (const int32_t at : uses_.Of(position)) {
      const Instruction& user = body_.instructions[at];
      const bool is_first = user.operands[0] == position;
      if (user.op() == Op::kGetTupleElement || user.op() == Op::kSlice ||
          (user.op() == Op::kDynamicSlice && is_first)) {
        bytes += ArrayBytes(user.shape->shape);
      } else if (sees_through_bitcasts_ && user.op() == Op::kBitcast && IsOnlySliced(at)) {
        bytes += std::min(Read(at), OwnBytes(shape));
      } else if (user.op() == Op::kBroadcast || user.op() == Op::kReshape) {
        bytes += OwnBytes(shape);
      } else if (user.op() != Op::kDynamicUpdateSlice || !is_first) {
        is_read_whole = true;
      }
    }
    return bytes + (is_read_whole ? OwnBytes(shape) : 0);
  }

  bool IsOnlySliced(int32_t position) const {
    return position != body_.root && std::ranges::all_of(uses_.Of(position), [&](int32_t at) {
             const Op op = body_.instructions[at].op();
             return op == Op::kSlice || op == Op::kDynamicSlice;
           });
  }

  const Site& site_;
  const Computation& body_;
  const Uses uses_;
  const bool sees_through_bitcasts_;
};

}  // namespace

double ArrayBytes(const Shape& shape) {
  double bytes = 0;
  ForEachLeaf(shape, [&](const Shape& leaf, const Index&) { bytes += OwnBytes(leaf); });
  return bytes;
}

double BytesAccessed(const Site& site) {
  const Shape& result = site.instruction.shape->shape;
  switch (site.instruction.op()) {
    case Op::kAddDependency:
    case Op::kAfterAll:
    case Op::kBitcast:
    case Op::kConstant:
    case Op::kDomain:
    case Op::kGetTupleElement:
    case Op::kParameter: return 0;
    case Op::kTuple: return OwnBytes(result);
    case Op::kSlice:
    case Op::kDynamicSlice:
    case Op::kGather: return 2 * OwnBytes(result) + OperandBytes(site, 1);
    case Op::kDynamicUpdateSlice: return 2 * OperandBytes(site, 1) + OperandBytes(site, 2);
    case Op::kScatter: return ScatterBytes(site);
    case Op::kFusion: return FusionTraffic(site, /*sees_through_bitcasts=*/false).Total();
    case Op::kOutfeed: return ArrayBytes(site.operand_shape(0));
    // These touch half of a matrix.
    case Op::kCholesky: return OperandBytes(site, 0);
    case Op::kTriangularSolve:
      return OwnBytes(result) + OperandBytes(site, 0) / 2 + OperandBytes(site, 1);
    case Op::kTranspose:
      if (KeepsMemoryOrder(site)) return 0;
      break;
    default: break;
  }
  double bytes = ArrayBytes(result);
  for (size_t i = 0; i < site.instruction.operands.size(); ++i) bytes += OperandBytes(site, i);
  return bytes;
}

// Unless its row names another result, a library's scratch memory is the last of several results,
// and an array of bytes.
std::vector<const Shape*> ScratchOf(const Instruction& call) {
  const Target& target = TargetOf(call);
  const std::vector<Shape>& results = call.shape->shape.children;
  std::vector<const Shape*> scratch;
  if (target.work == Target::Work::kUnknown || target.work == Target::Work::kPallas) return scratch;
  for (size_t i = 1; i < results.size(); ++i) {
    const bool is_last_bytes = i + 1 == results.size() && results[i].type->bits == CHAR_BIT;
    if (is_last_bytes || i == target.typed_scratch) scratch.push_back(&results[i]);
  }
  return scratch;
}

double CallBytes(const Site& call) {
  double bytes = ArrayBytes(call.instruction.shape->shape);
  for (const Shape* scratch : ScratchOf(call.instruction)) bytes -= ArrayBytes(*scratch);
  for (size_t i = 0; i < call.instruction.operands.size(); ++i)
    bytes += ArrayBytes(call.operand_shape(i));
  return bytes;
}

double BytesReallyAccessed(const Site& fusion) {
  return FusionTraffic(fusion, /*sees_through_bitcasts=*/true).Total();
}

double FusedScratchBytes(const Site& fusion) {
  std::vector<const Shape*> scratch;
  for (const Instruction& inner : fusion.callee(0).instructions) {
    if (inner.op() == Op::kCustomCall) std::ranges::copy(ScratchOf(inner), back_inserter(scratch));
  }
  double bytes = 0;
  ForEachLeaf(fusion.instruction.shape->shape, [&](const Shape& result, const Index&) {
    const auto match = std::ranges::find_if(scratch, [&](const Shape* candidate) {
      return candidate->type == result.type && candidate->dims == result.dims;
    });
    if (match == scratch.end()) return;
    bytes += OwnBytes(result);
    scratch.erase(match);
  });
  return bytes;
}

double CollectiveBytes(const Instruction& instruction) {
  const Shape& result = instruction.shape->shape;
  const auto element = [&](size_t i) {
    return i < result.children.size() ? ArrayBytes(result.children[i]) : 0;
  };
  if (!instruction.opcode->Is(Opcode::kCollective) || instruction.opcode->Is(Opcode::kEnds) ||
      instruction.attributes.is_host_transfer())
    return 0;
  switch (instruction.op()) {
    case Op::kSend: return 0;
    case Op::kRecv: return element(0);
    case Op::kAllGatherStart:
    case Op::kCollectivePermuteStart: return element(1);
    default: return ArrayBytes(result);
  }
}

}  // namespace xlatool
