// What the calls of cuBLAS and cuDNN share: their JSON options, and what they do after the product.

#pragma once

#include <string>
#include <string_view>

#include "eval/kernels/kernel.h"
#include "report/json.h"

namespace xlatool::eval {

class GpuConfig {
 public:
  GpuConfig(const Setup& setup, std::string_view key);

  double Number(std::string_view key, double otherwise = 0) const;
  std::string Text(std::string_view key, std::string_view otherwise) const;

 private:
  Json options_;
};

Tensor ScaledBy(double scale, const Tensor& array);
// In the type of `array`. The addend has its sizes, or none.
Tensor WithAddend(const Tensor& array, const Tensor& addend, double scale = 1);

using Activation = std::function<Tensor(const Tensor&)>;

// By cuBLAS's name for it, or cuDNN's. `slope` is that of a leaky ReLU below 0.
Activation ActivationNamed(std::string_view name, double slope = 0);

}  // namespace xlatool::eval
