#include "eval/kernels/convolution.h"

#include <algorithm>
#include <cstring>

#include "eval/kernels/matrices.h"
#include "eval/kernels/phases.h"
#include "eval/kernels/product_passes.h"
#include "eval/kernels/reduce.h"
#include "eval/lanes/map.h"
#include "eval/tensor/copy.h"
#include "eval/tensor/literals.h"
#include "eval/tensor/tasks.h"
#include "eval/tensor/views.h"

namespace xlatool::eval {
namespace {

constexpr int64_t kMostScratchElements = 1 << 22;

// A matrix with one row for each place of the window, holding what it covers. Padding is zeros.
class Patches {
 public:
  // The input is dense, with its features last. The window does not dilate it.
  Patches(const Tensor& input, const Window& window, const Index& places)
      : input_(input), window_(window), places_(places), bytes_(input.type->bytes()) {
    block_bytes_.assign(window.size() + 1, input.dims.back() * bytes_);
    for (size_t dim = window.size(); dim > 0; --dim)
      block_bytes_[dim - 1] = block_bytes_[dim] * window[dim - 1].size;
  }

  int64_t width() const { return block_bytes_[0] / bytes_; }

  // Returns how many rows to multiply at a time: what fits in the cache, within two other bounds.
  int64_t RowsPerChunk() const {
    constexpr int64_t kCachedElements = 1 << 19, kLeastRows = 96;
    const int64_t elements = std::max<int64_t>(width(), 1);
    return std::min(std::max(kCachedElements / elements, kLeastRows),
                    CeilDiv(kMostScratchElements, elements));
  }

  Tensor Rows(int64_t first, int64_t count) const {
    Tensor rows = Uninitialized(*input_.type, {count, width()});
    int64_t image = first / Product(places_);
    Index place = Unravel(first % Product(places_), places_);
    for (int64_t row = 0; row < count; ++row) {
      Fill(place, 0, input_.data.get() + image * input_.strides[0] * bytes_,
           rows.data.get() + row * block_bytes_[0]);
      size_t dim = place.size();
      while (dim > 0 && ++place[dim - 1] == places_[dim - 1]) place[--dim] = 0;
      if (dim == 0) ++image;
    }
    return rows;
  }

 private:
  // Fills the part of a row that the dimensions from `dim` on make up.
  void Fill(const Index& place, size_t dim, const char* from, char* out) const {
    if (dim == window_.size()) {
      std::memcpy(out, from, block_bytes_[dim]);
      return;
    }
    const WindowDim& along = window_[dim];
    const int64_t size = input_.dims[dim + 1], step = input_.strides[dim + 1] * bytes_;
    const int64_t start = place[dim] * along.stride - along.padding_low;
    const int64_t block = block_bytes_[dim + 1];
    if (dim + 1 == window_.size() && along.window_dilation == 1) {
      const int64_t first = std::clamp<int64_t>(-start, 0, along.size);
      const int64_t end = std::clamp(size - start, first, along.size);
      std::memset(out, 0, first * block);
      if (first < end)
        std::memcpy(out + first * block, from + (start + first) * step, (end - first) * block);
      std::memset(out + end * block, 0, (along.size - end) * block);
      return;
    }
    for (int64_t position = 0; position < along.size; ++position, out += block) {
      const int64_t element = start + position * along.window_dilation;
      if (element >= 0 && element < size) {
        Fill(place, dim + 1, from + element * step, out);
      } else {
        std::memset(out, 0, block);
      }
    }
  }

  const Tensor& input_;
  const Window& window_;
  const Index& places_;
  int bytes_;
  Index block_bytes_;  // The bytes in a row for the dimensions from each index on.
};

// The input is dense. `result` has a row for each image and place of the window.
void MultiplyPatches(const Tensor& input, const Tensor& kernel, const Window& window,
                     const Index& places, const Tensor& result) {
  const Patches patches(input, window, places);
  const Tensor weights = Dense(Reshaped(kernel, {patches.width(), kernel.dims.back()}));
  ForEachRange(result.dims[0], patches.RowsPerChunk(), [&](int64_t first, int64_t count) {
    MultiplyInto(patches.Rows(first, count), weights, Narrowed(result, 0, first, count));
  });
}

// Exchanges the batch and the features, which are the first and the last dimension.
Tensor WithEndsSwapped(const Tensor& array) {
  return Transposed(array, Chained({{array.rank() - 1}, Sequence(1, array.rank() - 1), {0}}));
}

// The gradient of a filter is a convolution with a huge window, few places, and an input whose
// batch is last in memory. Exchanging taps with places, and the batch with the features, gives the
// patches of the forward pass, which need no transpose. Returns the sums for each place and image.
Tensor SumOverForwardPatches(const Tensor& input, const Tensor& kernel, Window window,
                             const Index& places) {
  const Index taps = WindowSizes(window);
  for (size_t dim = 0; dim < window.size(); ++dim) {
    window[dim].size = places[dim];
    std::swap(window[dim].stride, window[dim].window_dilation);
  }
  const Tensor images = WithEndsSwapped(input);
  const Patches patches(images, window, taps);
  const int64_t last = kernel.rank() - 1, outputs = kernel.dims[last];
  const int64_t depth = kernel.count() / outputs, chunk = patches.RowsPerChunk();
  // The kernel's features move from the last place but one to the first.
  const Index rotation = Chained({{last - 1}, Sequence(0, last - 1), {last}});
  const Tensor weights = Reshaped(Transposed(kernel, rotation), {depth, outputs});

  // Each task adds up the products of its own chunks. The patches are the right factor, whose rows
  // Eigen packs fastest.
  constexpr int64_t kMostTasks = 16;
  const Index sizes = {outputs, patches.width()};
  const int64_t most_tasks = std::min(CeilDiv(kMostScratchElements, Product(sizes)), kMostTasks);
  const int64_t grain = std::max(CeilDiv(depth, most_tasks), chunk);
  const Tensor by_task = Zeroed(*input.type, Chained({{CeilDiv(depth, grain)}, sizes}));
  const LaneProgram add = BinaryProgram(Op::kAdd, *input.type);
  ForEachRange(depth, grain, [&](int64_t begin, int64_t size) {
    const Tensor sums = At(by_task, 0, begin / grain), product = Uninitialized(*input.type, sizes);
    for (int64_t first = begin; first < begin + size; first += chunk) {
      const int64_t count = std::min(chunk, begin + size - first);
      MultiplyInto(Transposed(Narrowed(weights, 0, first, count), {1, 0}),
                   patches.Rows(first, count), product);
      MapInto(add, {{sums, product}}, {{sums}});
    }
  });
  const Tensor sums = ReduceFreely(Op::kAdd, by_task, Scalar(*input.type, 0), {0});
  const Tensor by_output = Reshaped(sums, Chained({{outputs}, places, {input.dims[0]}}));
  return WithEndsSwapped(by_output);
}

// Computes the places of one phase along each dimension. `result` has the dimensions of the input.
void ConvolvePhases(const Tensor& input, Tensor kernel, std::span<const Phase> phases,
                    bool is_filter_gradient, Tensor result) {
  Window window;
  Index places;
  for (int64_t dim = 0; const Phase& phase : phases) {
    kernel = Narrowed(kernel, dim, phase.first_tap, phase.window.size, phase.tap_step);
    result = Narrowed(result, ++dim, phase.first_place, phase.places, phase.place_step);
    window.push_back(phase.window);
    places.push_back(phase.places);
  }
  if (is_filter_gradient)
    return CopyInto(SumOverForwardPatches(input, kernel, window, places), result);
  const Tensor sums = result.is_dense() ? result : Uninitialized(*result.type, result.dims);
  const int64_t outputs = result.dims.back();
  MultiplyPatches(input, kernel, window, places, Reshaped(sums, {sums.count() / outputs, outputs}));
  if (!result.is_dense()) CopyInto(sums, result);
}

void ConvolveGroup(const Tensor& input, const Tensor& kernel, const Window& window,
                   const Tensor& result) {
  if (result.count() == 0) return;
  const bool is_filter_gradient =
      !runs_plainly && input.dims[0] > 1 && input.strides[0] == 1 &&
      Product(WindowSizes(window)) > result.count() / (result.dims[0] * result.dims.back());
  const Tensor dense =
      is_filter_gradient ? WithEndsSwapped(Dense(WithEndsSwapped(input))) : Dense(input);
  std::vector<std::vector<Phase>> by_dim;
  Index counts;
  for (size_t dim = 0; dim < window.size(); ++dim) {
    by_dim.push_back(PhasesOf(window[dim], input.dims[dim + 1], result.dims[dim + 1]));
    counts.push_back(std::ssize(by_dim.back()));
  }
  const int64_t total = Product(counts);
  ForEachRange(total, ItemsPerTask(result.count() / total), [&](int64_t first, int64_t count) {
    for (int64_t number = first; number < first + count; ++number) {
      std::vector<Phase> phases;
      for (const int64_t chosen : Unravel(number, counts))
        phases.push_back(by_dim[phases.size()][chosen]);
      ConvolvePhases(dense, kernel, phases, is_filter_gradient, result);
    }
  });
}

// Where each feature has one filter of its own, a product would have a single column. So each
// position of the window is applied to all features at once.
void ConvolveDepthwise(const Tensor& images, const Tensor& weights, Window window,
                       const Tensor& result) {
  const ElementType& type = *result.type;
  LaneProgram add_product;
  const LaneProgram::Value sum = add_product.AddInput(type);
  const LaneProgram::Value product = add_product.Add(
      {Op::kMultiply}, {add_product.AddInput(type), add_product.AddInput(type)}, type);
  add_product.SetOutputs({add_product.Add({Op::kAdd}, {sum, product}, type)});
  const Index sizes = WindowSizes(window);
  window.insert(window.begin(), kUnitWindow);
  window.push_back(kUnitWindow);
  for (int64_t number = 0; number < Product(sizes); ++number) {
    const Index position = Unravel(number, sizes);
    const Tap tap(window, images.dims, Chained({{0}, position, {0}}));
    const Tensor sums = tap.Places(result);
    const Tensor factors = Broadcast(Flat(At(weights, position)), sums.dims, {sums.rank() - 1});
    MapInto(add_product, {{sums, tap.Elements(images), factors}}, {{sums}});
  }
}

}  // namespace

Index FeaturesLast(const ConvolutionDims::Data& dims) {
  return Chained({{dims.batch}, dims.spatial, {dims.feature}});
}

Index FeaturesLast(const ConvolutionDims::Kernel& dims) {
  return Chained({dims.spatial, {dims.input_feature, dims.output_feature}});
}

Tensor Convolve(const Tensor& input, const Tensor& kernel, const ConvolutionDims& dims,
                const Window& window, const ElementType& type) {
  const ElementType& sum_type = SumType(*input.type, *kernel.type, type);
  const Tensor images = Transposed(Converted(input, sum_type), FeaturesLast(dims.input));
  Tensor weights = Transposed(Converted(kernel, sum_type), FeaturesLast(dims.kernel));
  const Index places = PlacesOf(window, {images.dims.begin() + 1, images.dims.end() - 1});
  const int64_t last = images.rank() - 1;
  ThrowUnless(weights.rank() == images.rank(), "the input and the kernel differ in rank");
  for (int64_t dim = 0; dim < std::ssize(window); ++dim) {
    ThrowUnless(window[dim].size == weights.dims[dim], "the window and the kernel differ in size");
    if (window[dim].is_reversed) weights = Reversed(weights, {dim});
  }

  const int64_t by_batch = std::max<int64_t>(dims.batch_groups, 1);
  const int64_t by_feature = std::max<int64_t>(dims.feature_groups, 1);
  const int64_t groups = std::max(by_batch, by_feature), outputs = weights.dims[last];
  const int64_t batch = images.dims[0] / by_batch, features = images.dims[last] / by_feature;
  ThrowUnless(outputs % groups == 0, "the groups do not divide the output features");
  const Index sizes = Chained({{batch}, places, {outputs}});
  const bool is_depthwise = by_feature > 1 && by_batch == 1 && outputs == groups && features == 1;
  if (is_depthwise && !runs_plainly) {
    const Tensor sums = Zeroed(sum_type, sizes);
    ConvolveDepthwise(Dense(images), weights, window, sums);
    return Placed(sums, FeaturesLast(dims.output));
  }
  const Tensor result = Uninitialized(sum_type, sizes);
  ForEachRange(groups, 1, [&](int64_t group, int64_t) {
    const Tensor own_images = Narrowed(images, 0, group % by_batch * batch, batch);
    const int64_t count = outputs / groups;
    ConvolveGroup(Narrowed(own_images, last, group % by_feature * features, features),
                  Narrowed(weights, last, group * count, count), window,
                  Narrowed(result, last, group * count, count));
  });
  return Placed(result, FeaturesLast(dims.output));
}

Kernel MakeConvolution(const Setup& setup) {
  const ConvolutionDims dims = setup.attributes().convolution();
  if (!setup.site.operand_shape(1).is_array() || dims.kernel_sparsity > 1)
    Throw(Unsupported("a sparse kernel is not supported"));
  Window window = setup.attributes().window();
  // Where XLA marks an input gradient for cuDNN, it drops the `reverse` of the kernel.
  if (dims.kind == ConvolutionDims::Kind::kInputGradient) {
    for (WindowDim& along : window) along.is_reversed = true;
  }
  return KernelFrom(
      [dims, window, &type = *setup.result().type, passes = ProductPasses(setup)](Operands in) {
        return passes(in[0], in[1], [&](const Tensor& a, const Tensor& b) {
          return Convolve(a, b, dims, window, type);
        });
      });
}

}  // namespace xlatool::eval
