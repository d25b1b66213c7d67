#include "gpu.h"

#include <numbers>

#include "eval/lanes/map.h"
#include "eval/tensor/literals.h"
#include "hlo/ir/backend_config.h"
#include "hlo/library/options.h"

namespace xlatool::eval {
namespace {

Tensor With(Op op, const Tensor& array, double number) {
  return Apply(op, {array, Scalar(*array.type, number)});
}

Tensor Relu(const Tensor& x) { return With(Op::kMaximum, x, 0); }

// Returns x where it is positive, and `negative` elsewhere.
Tensor UnlessPositive(const Tensor& x, const Tensor& negative) {
  const Tensor is_positive =
      Apply({Op::kCompare, Direction::kGt}, {x, Scalar(*x.type, 0)}, &Types().pred);
  return Apply(Op::kSelect, {is_positive, x, negative});
}

// This is the approximation through tanh.
Tensor Gelu(const Tensor& x) {
  constexpr double kCubic = 0.044715, kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Tensor cube = Apply(Op::kMultiply, {x, Apply(Op::kMultiply, {x, x})});
  const Tensor gate = Apply(Op::kTanh, {ScaledBy(kScale, WithAddend(x, cube, kCubic))});
  return Apply(Op::kMultiply, {x, ScaledBy(0.5, With(Op::kAdd, gate, 1))});
}

}  // namespace

GpuConfig::GpuConfig(const Setup& setup, std::string_view key)
    : options_(ValueOrThrow(BackendOptions(setup.attributes(), key))) {}

double GpuConfig::Number(std::string_view key, double otherwise) const {
  const Json& value = options_[key];
  if (const auto* integer = value.As<int64_t>()) return static_cast<double>(*integer);
  if (const auto* real = value.As<double>()) return *real;
  if (!value.is_null()) Throw(Error("its ", key, " is no number"));
  return otherwise;
}

std::string GpuConfig::Text(std::string_view key, std::string_view otherwise) const {
  return library::TextOption(options_, key, otherwise);
}

Tensor ScaledBy(double scale, const Tensor& array) {
  return scale == 1 ? array : With(Op::kMultiply, array, scale);
}

Tensor WithAddend(const Tensor& array, const Tensor& addend, double scale) {
  ThrowUnless(addend.dims.empty() || addend.dims == array.dims,
              "an addend has other sizes than the result");
  return Apply(Op::kAdd, {ScaledBy(scale, Converted(addend, *array.type)), array});
}

Activation ActivationNamed(std::string_view name, double slope) {
  constexpr double kRelu6Top = 6;
  using X = const Tensor&;
  if (name.empty() || name == "DEFAULT" || name == "kNone") return [](X x) { return x; };
  if (name == "RELU" || name == "kRelu") return Relu;
  if (name == "GELU") return Gelu;
  if (name == "SILU")
    return [](X x) { return Apply(Op::kMultiply, {x, Apply(Op::kLogistic, {x})}); };
  if (name == "kRelu6") return [](X x) { return With(Op::kMinimum, Relu(x), kRelu6Top); };
  if (name == "kElu")
    return [](X x) { return UnlessPositive(x, Apply(Op::kExponentialMinusOne, {x})); };
  if (name == "kLeakyRelu") return [slope](X x) { return UnlessPositive(x, ScaledBy(slope, x)); };
  Throw(Unsupported("the activation ", Quote(name), " is not supported"));
}

}  // namespace xlatool::eval
