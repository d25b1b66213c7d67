#include "eval/tensor/tensor.h"

#include <cstdlib>

#include "core/failure.h"
#include "eval/tensor/buffer.h"

namespace xlatool::eval {
namespace {

Tensor NewTensor(const ElementType& type, Index dims, Contents contents) {
  int64_t bytes = type.bytes();
  for (const int64_t size : dims)
    ThrowUnless(size >= 0 && !__builtin_mul_overflow(bytes, size, &bytes),
                "a size is out of range");
  Index strides = RowMajorStrides(dims);
  return {&type, std::move(dims), std::move(strides), Allocate(bytes, contents)};
}

}  // namespace

const bool runs_plainly = std::getenv("XLATOOL_PLAIN") != nullptr;

bool Tensor::is_dense() const {
  int64_t stride = 1;
  for (int dim = rank() - 1; dim >= 0; --dim) {
    if (dims[dim] != 1 && strides[dim] != stride) return false;
    stride *= dims[dim];
  }
  return true;
}

bool Tensor::is_uniform() const {
  for (int dim = 0; dim < rank(); ++dim) {
    if (dims[dim] != 1 && strides[dim] != 0) return false;
  }
  return true;
}

Index RowMajorStrides(const Index& dims) {
  Index strides(dims.size(), 1);
  for (size_t dim = dims.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * dims[dim - 1];
  return strides;
}

Tensor Uninitialized(const ElementType& type, Index dims) {
  return NewTensor(type, std::move(dims), Contents::kAny);
}

Tensor Zeroed(const ElementType& type, Index dims) {
  return NewTensor(type, std::move(dims), Contents::kZeros);
}

const KnownTypes& Types() {
  static const KnownTypes kTypes = {TypeNamed("pred"), TypeNamed("s32"), TypeNamed("u32"),
                                    TypeNamed("s64"),  TypeNamed("u64"), TypeNamed("f32"),
                                    TypeNamed("f64"),  TypeNamed("c64"), TypeNamed("c128")};
  return kTypes;
}

}  // namespace xlatool::eval
