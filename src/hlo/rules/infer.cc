#include "hlo/rules/infer.h"

#include <algorithm>

#include "hlo/text/syntax.h"
#include "shape/text.h"

namespace xlatool {
namespace {

template <class List>
bool Has(const List& list, int64_t value) {
  return std::find(list.begin(), list.end(), value) != list.end();
}

Shape WithType(Shape shape, const ElementType& type) {
  shape.type = &type;
  if (shape.layout && type.bits >= 8) shape.layout->element_bits = 0;
  return shape;
}

const ElementType& Wider(const ElementType& a, const ElementType& b) {
  const auto rank = [](const ElementType& t) {
    return std::tuple(t.format.exponent_bits, t.format.mantissa_bits, t.bits,
                      t.category == Category::kSigned);
  };
  return rank(b) > rank(a) ? b : a;
}

Shape TupleUnlessOne(std::vector<Shape> shapes) {
  return shapes.size() == 1 ? shapes[0] : TupleShape(std::move(shapes));
}

// Dimensions are taken through Pick and sizes combined through the checked operations, which
// record a failure instead of reading out of bounds or overflowing.
class Inferrer {
 public:
  Inferrer(const Site& site, const xla::HloInstructionProto& proto) : site_(site), proto_(proto) {}

  absl::StatusOr<Shape> Run(Infer rule) {
    const Shape shape = Apply(rule);
    if (failed_) return Error("the operands and attributes do not fit together");
    RETURN_IF_ERROR(Validate(shape));
    return shape;
  }

 private:
  struct Dim {
    int64_t size;
    bool dynamic = false;
  };
  using Dims = std::vector<Dim>;

  const Shape& Operand(size_t i) {
    static const Shape kNone;
    return Check(i < site_.instruction.operands.size()) ? site_.operand_shape(i) : kNone;
  }
  const Shape& Callee() const {
    const Computation& callee = site_.module.computations[site_.instruction.callees[0]];
    return callee.instructions[callee.root].shape->shape;
  }
  bool Check(bool condition) {
    failed_ |= !condition;
    return condition;
  }
  Dim Pick(const Shape& shape, int64_t dim) {
    return Check(dim >= 0 && dim < shape.rank()) ? Dim{shape.dims[dim], shape.dynamic[dim]}
                                                 : Dim{1};
  }
  int64_t Add(int64_t a, int64_t b) { return Check(!__builtin_add_overflow(a, b, &a)) ? a : 0; }
  int64_t Times(int64_t a, int64_t b) { return Check(!__builtin_mul_overflow(a, b, &a)) ? a : 0; }
  int64_t Dilate(int64_t size, int64_t by) {
    return size <= 0 ? size : Add(Times(size - 1, by), 1);
  }

  // The dimensions of `shape` that are in none of the lists.
  template <class... Lists>
  Dims Others(const Shape& shape, const Lists&... lists) {
    Dims dims;
    for (int i = 0; i < shape.rank(); ++i) {
      if (!(Has(lists, i) || ...)) dims.push_back(Pick(shape, i));
    }
    return dims;
  }

  static Shape Make(const ElementType& type, const Dims& dims) {
    Shape shape = ArrayShape(type, Index(dims.size()));
    for (size_t i = 0; i < dims.size(); ++i) {
      shape.dims[i] = dims[i].size;
      shape.dynamic[i] = dims[i].dynamic;
    }
    return shape;
  }

  // One array for each result of the called computation.
  Shape PerResult(const Dims& dims) {
    std::vector<Shape> results;
    ForEachLeaf(Callee(), [&](const Shape& leaf, const Index&) {
      results.push_back(Make(*leaf.type, dims));
    });
    return TupleUnlessOne(std::move(results));
  }

  std::vector<Shape> Operands(size_t count) {
    std::vector<Shape> shapes;
    shapes.reserve(count);
    for (size_t i = 0; i < count; ++i) shapes.push_back(Operand(i));
    return shapes;
  }

  Shape Elementwise(size_t first) {
    Shape shape = Operand(first);
    const Shape& other = Operand(first + 1);
    if (!Check(shape.is_array() && other.is_array() && shape.dims == other.dims)) return shape;
    for (int i = 0; i < shape.rank(); ++i) shape.dynamic[i] = shape.dynamic[i] || other.dynamic[i];
    return WithType(shape, Wider(*shape.type, *other.type));
  }

  Shape Apply(Infer rule) {
    const size_t operands = site_.instruction.operands.size();
    const Index dimensions = ToIndex(proto_.dimensions());
    switch (rule) {
      case Infer::kOperand: return Operand(0);
      case Infer::kElementwise: return Elementwise(0);
      case Infer::kPred:
        return WithType(operands == 1 ? Operand(0) : Elementwise(0), TypeNamed("pred"));
      case Infer::kReal:
        return Operand(0).type->is_complex()
                   ? WithType(Operand(0), TypeNamed(Operand(0).type->bits == 64 ? "f32" : "f64"))
                   : Operand(0);
      case Infer::kComplex:
        return WithType(Elementwise(0), TypeNamed(Operand(0).type->bits == 64 ? "c128" : "c64"));
      case Infer::kSecondOperand:
        return site_.instruction.opcode == "select" && Operand(1).is_array() ? Elementwise(1)
                                                                             : Operand(1);
      case Infer::kTuple: return TupleShape(Operands(operands));
      case Infer::kSort: return TupleUnlessOne(Operands(operands));
      case Infer::kScatter: return TupleUnlessOne(Operands(operands / 2));
      case Infer::kCallee: return Callee();
      case Infer::kToken: return {&TypeNamed("token")};
      case Infer::kId: return ArrayShape(TypeNamed("u32"), {});
      case Infer::kGetSize: return ArrayShape(TypeNamed("s32"), {});
      case Infer::kMap: return PerResult(Others(Operand(0)));
      case Infer::kReduce:
        for (const int64_t dim : dimensions) Pick(Operand(0), dim);
        return PerResult(Others(Operand(0), dimensions));
      case Infer::kReduceWindow: return PerResult(Windowed(Others(Operand(0))));
      case Infer::kTupleElement: {
        const int64_t index = proto_.tuple_index();
        const Shape* element = Subshape(Operand(0), {&index, 1});
        return Check(element) ? *element : Shape();
      }
      case Infer::kBatchNorm: {
        const Shape features = Make(*Operand(0).type, {Pick(Operand(0), proto_.feature_index())});
        return TupleShape({Operand(0), features, features});
      }
      case Infer::kTranspose: return Transpose(dimensions);
      case Infer::kConvolution: return Convolution();
      case Infer::kDot:
        return Dot(proto_.dot_dimension_numbers(), Operand(operands == 4 ? 2 : 1), {}, {});
      case Infer::kRaggedDot: return RaggedDot();
      case Infer::kGather: return Gather();
      case Infer::kScan: return Scan(dimensions[0]);
      default: return Resized(rule, dimensions);
    }
  }

  // The rules that change some sizes of the first operand.
  Shape Resized(Infer rule, const Index& dimensions) {
    Dims dims = Others(Operand(0));
    const ElementType& type = *Operand(0).type;
    if (rule == Infer::kBroadcast) {
      // XLA takes `dimensions` as new leading sizes here.
      for (auto size = dimensions.rbegin(); size != dimensions.rend(); ++size)
        dims.insert(dims.begin(), {*size});
    } else if (rule == Infer::kPad &&
               Check(proto_.padding_config().dimensions_size() == Operand(0).rank())) {
      for (size_t i = 0; i < dims.size(); ++i) {
        const auto& pad = proto_.padding_config().dimensions(static_cast<int>(i));
        if (dims[i].size != kUnbounded)
          dims[i].size =
              Add(Add(Dilate(dims[i].size, Add(pad.interior_padding(), 1)), pad.edge_padding_low()),
                  pad.edge_padding_high());
      }
    } else if (rule == Infer::kConcatenate &&
               Check(static_cast<uint64_t>(dimensions[0]) < dims.size())) {
      for (size_t i = 1; i < site_.instruction.operands.size(); ++i) {
        const Dim more = Pick(Operand(i), dimensions[0]);
        dims[dimensions[0]] = {Add(dims[dimensions[0]].size, more.size),
                               dims[dimensions[0]].dynamic || more.dynamic};
      }
    } else if (rule == Infer::kSetSize &&
               Check(static_cast<uint64_t>(dimensions[0]) < dims.size())) {
      Shape shape = Operand(0);
      shape.dynamic[dimensions[0]] = true;
      return shape;
    } else if (rule == Infer::kTopK && Check(!dims.empty())) {
      dims.back() = {proto_.k()};
      return TupleShape({Make(type, dims), Make(TypeNamed("s32"), dims)});
    } else if (rule == Infer::kFft && Check(!dims.empty() && !proto_.fft_length().empty())) {
      const int64_t length = *proto_.fft_length().rbegin();
      if (proto_.fft_type() == xla::FFT || proto_.fft_type() == xla::IFFT) return Operand(0);
      const bool forward = proto_.fft_type() == xla::RFFT;
      Shape shape = WithType(Operand(0),
                             TypeNamed(type.format.mantissa_bits == 52 ? (forward ? "c128" : "f64")
                                       : forward                       ? "c64"
                                                                       : "f32"));
      shape.dims.back() = forward && length > 0 ? length / 2 + 1 : length;
      return shape;
    }
    return Make(type, dims);
  }

  // The layout is permuted too, so that the data would not have to move.
  Shape Transpose(const Index& order) {
    Dims dims;
    for (const int64_t dim : order) dims.push_back(Pick(Operand(0), dim));
    Shape shape = Make(*Operand(0).type, dims);
    shape.layout = Operand(0).layout;
    if (!shape.layout) return shape;
    for (int64_t& dim : shape.layout->minor_to_major)
      dim = std::find(order.begin(), order.end(), dim) - order.begin();
    return shape;
  }

  Dims Windowed(Dims dims) {
    if (!Check(static_cast<int>(dims.size()) == proto_.window().dimensions_size())) return dims;
    for (size_t i = 0; i < dims.size(); ++i) {
      const xla::WindowDimension& window = proto_.window().dimensions(static_cast<int>(i));
      if (dims[i].size == kUnbounded ||
          !Check(window.stride() > 0 && window.size() > 0 && window.window_dilation() > 0))
        continue;
      const int64_t base =
          Add(Add(Dilate(dims[i].size, window.base_dilation()), window.padding_low()),
              window.padding_high());
      const int64_t extent = Dilate(window.size(), window.window_dilation());
      dims[i].size = base < extent ? 0 : (base - extent) / window.stride() + 1;
    }
    return dims;
  }

  Shape Convolution() {
    const xla::ConvolutionDimensionNumbers& numbers = proto_.convolution_dimension_numbers();
    Dims spatial, dims(numbers.input_spatial_dimensions_size() + 2, {0});
    for (const int64_t dim : numbers.input_spatial_dimensions())
      spatial.push_back(Pick(Operand(0), dim));
    const auto place = [&](int64_t dim, Dim value) {
      if (Check(static_cast<uint64_t>(dim) < dims.size())) dims[dim] = value;
    };
    spatial = Windowed(spatial);
    for (size_t i = 0; i < spatial.size(); ++i)
      place(numbers.output_spatial_dimensions(static_cast<int>(i)), spatial[i]);
    Dim batch = Pick(Operand(0), numbers.input_batch_dimension());
    if (batch.size != kUnbounded && Check(proto_.batch_group_count() > 0))
      batch.size /= proto_.batch_group_count();
    place(numbers.output_batch_dimension(), batch);
    place(numbers.output_feature_dimension(),
          Pick(Operand(1), numbers.kernel_output_feature_dimension()));
    return Make(Wider(*Operand(0).type, *Operand(1).type), dims);
  }

  Shape Dot(const xla::DotDimensionNumbers& numbers, const Shape& right, const Index& groups,
            Dims dims) {
    for (const int64_t dim : numbers.lhs_contracting_dimensions()) Pick(Operand(0), dim);
    for (const int64_t dim : numbers.lhs_batch_dimensions()) dims.push_back(Pick(Operand(0), dim));
    for (const Dim dim :
         Others(Operand(0), numbers.lhs_batch_dimensions(), numbers.lhs_contracting_dimensions()))
      dims.push_back(dim);
    for (const Dim dim : Others(right, numbers.rhs_batch_dimensions(),
                                numbers.rhs_contracting_dimensions(), groups))
      dims.push_back(dim);
    return Make(Wider(*Operand(0).type, *right.type), dims);
  }

  // Where the ragged dimension is contracted, each group has a result of its own.
  Shape RaggedDot() {
    const xla::RaggedDotDimensionNumbers& numbers = proto_.ragged_dot_dimension_numbers();
    const bool contracted = Check(numbers.lhs_ragged_dimensions_size() == 1) &&
                            Has(numbers.dot_dimension_numbers().lhs_contracting_dimensions(),
                                numbers.lhs_ragged_dimensions(0));
    return Dot(numbers.dot_dimension_numbers(), Operand(1), ToIndex(numbers.rhs_group_dimensions()),
               contracted ? Dims{Pick(Operand(2), Operand(2).rank() - 1)} : Dims());
  }

  Shape Gather() {
    const xla::GatherDimensionNumbers& numbers = proto_.gather_dimension_numbers();
    const Dims batch = Others(Operand(1), Index{numbers.index_vector_dim()});
    const Dims offsets = Others(ArrayShape(*Operand(0).type, ToIndex(proto_.gather_slice_sizes())),
                                numbers.collapsed_slice_dims(), numbers.operand_batching_dims());
    Dims dims;
    for (size_t in_batch = 0, in_offsets = 0; dims.size() < batch.size() + offsets.size();) {
      const bool is_offset = Has(numbers.offset_dims(), static_cast<int64_t>(dims.size()));
      if (!Check(is_offset ? in_offsets < offsets.size() : in_batch < batch.size())) break;
      dims.push_back(is_offset ? offsets[in_offsets++] : batch[in_batch++]);
    }
    return Make(*Operand(0).type, dims);
  }

  // The step's results gain the scanned dimension, except for the carries at the end.
  Shape Scan(int64_t dim) {
    Shape shape = Callee();
    const std::span<Shape> results =
        shape.is_tuple() ? std::span(shape.children) : std::span(&shape, 1);
    if (!Check(static_cast<uint64_t>(proto_.num_carries()) <= results.size())) return shape;
    for (Shape& result : results.first(results.size() - proto_.num_carries())) {
      Dims dims = Others(result);
      if (Check(static_cast<uint64_t>(dim) <= dims.size()))
        dims.insert(dims.begin() + dim, {Pick(Operand(0), dim).size});
      result = Make(*result.type, dims);
    }
    return shape;
  }

  const Site& site_;
  const xla::HloInstructionProto& proto_;
  bool failed_ = false;
};

}  // namespace

absl::StatusOr<Shape> InferShape(const Opcode& opcode, const Site& site,
                                 const xla::HloInstructionProto& proto) {
  if (opcode.infer == Infer::kNever) return Error(site.instruction.opcode, " needs a result shape");
  return In("cannot infer the result shape", Inferrer(site, proto).Run(opcode.infer));
}

std::optional<Shape> DictatedShape(const Site& site) {
  const std::string_view opcode = site.instruction.opcode;
  if (opcode == "add-dependency") return site.operand_shape(0);
  const auto token = [] { return Shape{&TypeNamed("token")}; };
  if (opcode == "after-all" || opcode == "send-done" || opcode == "outfeed") return token();
  const auto transfer = [&](const Shape& data) {
    return TupleShape({data, ArrayShape(TypeNamed("u32"), {}), token()});
  };
  if (opcode == "send") return transfer(site.operand_shape(0));
  if (opcode != "recv" && opcode != "recv-done" && opcode != "infeed") return std::nullopt;
  const Shape& from = opcode == "recv-done" ? site.operand_shape(0) : site.instruction.shape->shape;
  if (from.children.empty()) return std::nullopt;
  return opcode == "recv" ? transfer(from.children[0]) : TupleShape({from.children[0], token()});
}

}  // namespace xlatool
