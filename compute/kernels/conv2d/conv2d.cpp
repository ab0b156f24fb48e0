#include "compute/kernels/conv2d/conv2d.hpp"

#include "compute/kernels/common/host.hpp"
#include "compute/kernels/matmul/operands/operands.hpp"

namespace vkvet {
namespace {

// Byte offsets must fit in 32 bits.
constexpr std::uint64_t kMostInTensor = 1 << 30;

// A row of a is a window and a row of b is a filter. Each image is a batch.
class WindowProduct : public Matmul {
 public:
  WindowProduct(Parameters& parameters, const Conv2d& convolution) : Matmul(parameters, false), of_(&convolution) {}

  void values(std::size_t input, Data data, std::uint64_t row, std::span<float> all) const override {
    if (input == 0) {
      of_->window_values(data, row, all);
    } else {
      of_->filter_values(data, row % n, all);
    }
  }

  Plan plan(const Capabilities& capabilities, OperandForms operands, Program program,
            const Tuning& tuning) const override {
    return of_->plan(capabilities, operands, std::move(program), tuning);
  }

  bool has_plain_operands() const override { return false; }

 private:
  const Conv2d* of_;
};

// Sets a run to the elements of an input of type T from `first` on, at steps of `step`.
template <class T, class Out>
void fill_run(Conv2d::Input input, Data data, std::uint64_t first, std::uint64_t step, std::span<Out> run) {
  fill(run, [start = stream_key(data.seed, input) + static_cast<std::uint32_t>(first),
             each = static_cast<std::uint32_t>(step), real = data.kind == Data::Kind::kReal](std::uint32_t i) {
    const std::uint32_t noise = mix(start + i * each);
    return real ? real_value<T>(noise) : exact_value(noise);
  });
}

std::string draw(Dice& dice) {
  const auto* type = dice.one_of({"f16", "f32"});
  const std::uint64_t filters = dice.between(1, 12);
  return formatted("w={}/filters={}/{}", type, filters, draw_window(dice, 2));
}

std::vector<CalibrationGrid> grids(bool software_device) {
  using Priority = CalibrationGrid::Priority;
  if (software_device) {
    return {{.cases = {"w=f16/filters=40/in=64x8x40x1/k=3x3/s=1/p=1/d=1"}, .priority = Priority::kCommon}};
  }
  // Stems, patch embeddings, bottlenecks and late layers of vision models, and the UNets and VAEs of diffusion models.
  return {{.cases = {"w=f16/filters=128/in=256x256x3x1/k=4x4/s=4/p=0/d=1",
                     "w=f16/filters=64/in=224x224x3x1/k=7x7/s=2/p=3/d=1",
                     "w=f16/filters=896/in=576x576x3x1/k=16x16/s=16/p=0/d=1",
                     "w=f16/filters=160/in=32x32x640x1/k=1x1/s=1/p=0/d=1",
                     "w=f16/filters=192/in=20x20x192x1/k=3x3/s=1/p=1/d=1",
                     "w=f16/filters=512/in=40x40x512x1/k=3x3/s=2/p=1/d=1",
                     "w=f16/filters=160/in=64x64x80x1/k=3x3/s=1/p=1/d=1",
                     "w=f16/filters=32/in=192x192x96x1/k=3x3/s=1/p=1/d=1",
                     "w=f16/filters=1024/in=32x32x1536x1/k=3x3/s=1/p=1/d=1",
                     "w=f16/filters=384/in=64x64x384x1/k=3x3/s=1/p=1/d=1",
                     "w=f16/filters=128/in=256x256x128x1/k=3x3/s=1/p=1/d=1"},
           .priority = Priority::kLeading},
          {.cases = {"w=f32/filters=64/in=224x224x3x1/k=7x7/s=2/p=3/d=1",
                     "w=f32/filters=256/in=128x128x256x1/k=3x3/s=1/p=1/d=1"},
           .priority = Priority::kRare},
          {.cases = {"w=f16/filters=768/in=896x896x3x1/k=16x16/s=16/p=0/d=1",
                     "w=f16/filters=384/in=128x128x8x1/k=3x3/s=1/p=1/d=1",
                     "w=f16/filters=256/in=56x56x64x1/k=1x1/s=1/p=0/d=1"},
           .priority = Priority::kDetail}};
}

}  // namespace

Conv2d::Conv2d(Parameters& parameters)
    : weight_type(parameters.word("w", {"f16", "f32"})),
      filters(parameters.number("filters", 1, 1 << 16)),
      shape(parameters, 2) {
  const auto& [x, y, z] = shape.axes;
  const std::uint64_t padded_channels = round_up(shape.channels, 8);
  parameters.product("the elements of the padded input",
                     {x.size + 2ULL * x.padding, y.size + 2ULL * y.padding, padded_channels, shape.images},
                     kMostInTensor);
  parameters.product("the elements of the weights", {shape.taps, padded_channels, filters}, kMostInTensor);
  parameters.product("the positions in an image", {shape.image_positions}, 1 << 22);
  parameters.product("the elements of the result", {shape.image_positions, filters, shape.images}, kMostInTensor);
  // The check keeps a projection of each image's windows, and makes every window once.
  const std::uint64_t depth = shape.taps * shape.channels;
  parameters.product("a window's elements in all images", {depth, shape.images}, 1 << 25);
  parameters.product("the elements of all windows",
                     {round_up(depth, 8), std::max(shape.image_positions, filters), shape.images}, kMostElements);

  Parameters of_product(formatted("matmul/a=f32/b={}/m={}/n={}/k={}/batch={}", weight_type, shape.image_positions,
                                  filters, depth, shape.images));
  product_ = std::make_unique<WindowProduct>(of_product, *this);
  family = "conv2d/w=" + weight_type;
  inputs = {{shape.images * shape.channels * shape.channel_elements, 4}, {filters * depth, bytes_of(weight_type)}};
  output = product_->output;
  operations = product_->operations;
  pick_shape = product_->pick_shape;
  pick_shape->window = shape.taps;
  features = product_->features;
}

void Conv2d::generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  with_type(input == kImages ? "f32" : weight_type,
            [&]<class T>(T) { fill_run<T>(static_cast<Input>(input), data, first, 1, elements_of<T>(elements)); });
}

void Conv2d::window_values(Data data, std::uint64_t position, std::span<float> all) const {
  const auto& [x, y, z] = shape.axes;
  const std::uint64_t image = position / shape.image_positions;
  for (std::uint64_t tap = 0; tap < shape.taps; ++tap) {
    // A coordinate before the image wraps around.
    const std::uint64_t column = position % x.outputs * x.stride + tap % x.window * x.dilation - x.padding;
    const std::uint64_t row = position / x.outputs % y.outputs * y.stride + tap / x.window * y.dilation - y.padding;
    const auto run = all.subspan(tap * shape.channels, shape.channels);
    if (column < x.size && row < y.size) {
      const std::uint64_t first = image * shape.channels * shape.channel_elements + row * x.size + column;
      fill_run<float>(kImages, data, first, shape.channel_elements, run);
    } else {
      std::ranges::fill(run, 0.0F);
    }
  }
}

void Conv2d::filter_values(Data data, std::uint64_t filter, std::span<float> all) const {
  with_type(weight_type, [&]<class T>(T) {
    for (std::uint64_t tap = 0; tap < shape.taps; ++tap) {
      fill_run<T>(kWeights, data, filter * all.size() + tap, shape.taps,
                  all.subspan(tap * shape.channels, shape.channels));
    }
  });
}

std::unique_ptr<Check> Conv2d::check(Data data, const Variant& variant) const { return product_->check(data, variant); }

std::vector<Kernel> conv2d_kernels() {
  return {{.name = "conv2d",
           .parse = [](Parameters& parameters) { return std::make_unique<Conv2d>(parameters); },
           .quick = {"w=f16/filters=13/in=9x7x11x2/k=3x3/s=1/p=1/d=1"},
           .standard = {"w=f32/filters=64/in=224x224x3x1/k=7x7/s=2/p=3/d=1",
                        "w=f16/filters=320/in=64x64x320x1/k=3x3/s=1/p=1/d=1",
                        "w=f16/filters=128/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1"},
           .draw = draw,
           .calibration = grids}};
}

}  // namespace vkvet
