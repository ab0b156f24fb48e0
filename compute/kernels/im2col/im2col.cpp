#include "compute/kernels/im2col/im2col.hpp"

#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

// An f32 must be copied bit for bit. An f16 may be either neighbour.
template <class T>
class Im2colCheck : public Check {
 public:
  Im2colCheck(const Im2col& problem, Data data) : shape_(problem.shape), key_(stream_key(data.seed, 0)) {
    const auto& [x, y, z] = shape_.axes;
    for (std::uint64_t column = 0; column < problem.row_length(); ++column) {
      const auto tap = static_cast<std::uint32_t>(column % shape_.taps);
      dx_.push_back(tap % x.window * x.dilation);
      dy_.push_back(tap / x.window % y.window * y.dilation);
      dz_.push_back(tap / x.window / y.window * z.dilation);
      offsets_.push_back(index_of(dx_.back(), dy_.back(), dz_.back(), column / shape_.taps));
    }
  }

  std::optional<Mismatch> inspect(std::uint64_t first, std::span<const std::byte> elements) override {
    const auto actual = elements_of<T>(elements);
    const auto length = static_cast<std::uint32_t>(offsets_.size());
    for (std::size_t done = 0; done < actual.size(); done += length) {
      const auto expected = expected_row((first + done) / length);
      const T* row = &actual[done];
      if (const auto wrong = first_wrong(length, [=](std::uint32_t i) { return is_copy(expected(i), row[i]); })) {
        return wrong_value(first + done + *wrong, expected(*wrong), widen(row[*wrong]));
      }
    }
    return std::nullopt;
  }

 private:
  static bool is_copy(float expected, T actual) {
    const auto bits = std::bit_cast<std::uint32_t>(expected);
    if constexpr (std::same_as<T, Half>) {
      const auto steps_up = static_cast<std::uint32_t>(actual) - static_cast<std::uint32_t>(narrow<Half>(expected));
      return steps_up <= std::min(bits & 0x1fffU, 1U);
    } else {
      return std::bit_cast<std::uint32_t>(actual) == bits;
    }
  }

  // Coordinates before the input wrap around, and cancel when a tap's are added.
  std::uint32_t index_of(std::uint32_t x, std::uint32_t y, std::uint32_t z, std::uint64_t channel) const {
    return static_cast<std::uint32_t>(channel * shape_.channel_elements) +
           (z * shape_.axes[1].size + y) * shape_.axes[0].size + x;
  }

  auto expected_row(std::uint64_t position) const {
    std::array<std::uint32_t, 3> origin{};
    for (std::size_t i = 0; i < origin.size(); ++i) {
      const auto& axis = shape_.axes.at(i);
      origin.at(i) = static_cast<std::uint32_t>(position % axis.outputs) * axis.stride - axis.padding;
      position /= axis.outputs;
    }
    const std::uint32_t start = key_ + index_of(origin[0], origin[1], origin[2], position * shape_.channels);
    return [=, axes = shape_.axes, dx = dx_.data(), dy = dy_.data(), dz = dz_.data(),
            offsets = offsets_.data()](std::uint32_t i) {
      const std::uint32_t inside = static_cast<std::uint32_t>(origin[0] + dx[i] < axes[0].size) &
                                   static_cast<std::uint32_t>(origin[1] + dy[i] < axes[1].size) &
                                   static_cast<std::uint32_t>(origin[2] + dz[i] < axes[2].size);
      const float value = real_value<float>(mix(start + offsets[i]));
      return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & (0 - inside));
    };
  }

  SlidingWindow shape_;
  std::uint32_t key_;
  // For each column: where its tap lies from the window's origin.
  std::vector<std::uint32_t> dx_;
  std::vector<std::uint32_t> dy_;
  std::vector<std::uint32_t> dz_;
  std::vector<std::uint32_t> offsets_;
};

std::string draw(Dice& dice, std::size_t dimensions) {
  const std::string window = draw_window(dice, dimensions);
  return formatted("dst={}/{}", dice.one_of({"f16", "f32"}), window);
}

// The standard suite has the largest cases.
std::vector<CalibrationGrid> grids(std::size_t dimensions, bool software_device) {
  using Priority = CalibrationGrid::Priority;
  if (software_device) {
    if (dimensions == 3) {
      return {{.cases = {"dst=f16/in=8x32x4x24/k=3x3x3/s=1/p=1/d=1"}}};
    }
    return {{.cases = {"dst=f16/in=224x32x3x1/k=7x7/s=2/p=3/d=1", "dst=f16/in=64x8x40x1/k=3x3/s=1/p=1/d=1"}}};
  }
  if (dimensions == 3) {
    return {{.cases = {"dst=f16/in=48x32x4x16/k=3x3x3/s=1/p=1/d=1", "dst=f16/in=48x32x6x192/k=3x3x3/s=1/p=1/d=1"},
             .priority = Priority::kRare}};
  }
  std::vector<CalibrationGrid> all;
  for (const char* type : {"f16", "f32"}) {
    CalibrationGrid& grid = all.emplace_back(CalibrationGrid{.priority = Priority::kRare});
    for (const char* window : {"in=224x224x3x1/k=7x7/s=2/p=3", "in=24x24x256x1/k=3x3/s=1/p=1",
                               "in=48x48x640x1/k=3x3/s=1/p=1", "in=256x256x64x1/k=3x3/s=1/p=1"}) {
      grid.cases.push_back(formatted("dst={}/{}/d=1", type, window));
    }
  }
  return all;
}

Kernel kernel(std::string name, std::size_t dimensions, std::vector<std::string> quick,
              std::vector<std::string> standard) {
  return {.name = std::move(name),
          .parse = [=](Parameters& parameters) { return std::make_unique<Im2col>(parameters, dimensions); },
          .quick = std::move(quick),
          .standard = std::move(standard),
          .draw = [=](Dice& dice) { return draw(dice, dimensions); },
          .calibration = [=](bool software_device) { return grids(dimensions, software_device); }};
}

}  // namespace

Im2col::Im2col(Parameters& parameters, std::size_t dimensions)
    : type(parameters.word("dst", {"f16", "f32"})), shape(parameters, dimensions) {
  family = formatted("{}/dst={}", parameters.kernel(), type);
  inputs = {{shape.images * shape.channels * shape.channel_elements, 4}};
  const std::uint64_t elements = parameters.product("the elements of the output",
                                                    {shape.images, shape.image_positions, row_length()}, kMostElements);
  output = {elements, bytes_of(type), row_length()};
  pick_shape = {.m = shape.image_positions, .k = row_length(), .batch = shape.images, .window = shape.taps};
  if (type == "f16") {
    features = {"storage16"};
  }
}

void Im2col::generate(std::size_t input, Data data, std::uint64_t first, std::span<std::byte> elements) const {
  fill_real("f32", stream_key(data.seed, input), first, elements);
}

std::unique_ptr<Check> Im2col::check(Data data, const Variant& /*variant*/) const {
  return with_type(type,
                   [&]<class T>(T) -> std::unique_ptr<Check> { return std::make_unique<Im2colCheck<T>>(*this, data); });
}

std::vector<Kernel> im2col_kernels() {
  return {
      kernel("im2col", 2, {"dst=f16/in=33x31x24x2/k=3x3/s=1/p=1/d=1", "dst=f32/in=37x29x3x2/k=5x3/s=2x1/p=2x1/d=1x2"},
             {"dst=f16/in=224x224x3x1/k=7x7/s=2/p=3/d=1", "dst=f16/in=64x64x320x1/k=3x3/s=1/p=1/d=1",
              "dst=f16/in=256x256x256x1/k=3x3/s=1/p=1/d=1", "dst=f32/in=256x256x256x1/k=3x3/s=1/p=1/d=1",
              "dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1", "dst=f32/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1"}),
      kernel("im2col3d", 3, {"dst=f16/in=13x11x7x8x2/k=3x3x3/s=1/p=1/d=1"},
             {"dst=f32/in=17x9x6x5/k=3x2x2/s=2x1x1/p=1x0x1/d=1x2x1", "dst=f16/in=64x64x16x96/k=3x3x3/s=1/p=1/d=1",
              "dst=f16/in=160x160x34x96/k=3x3x3/s=1/p=1/d=1"})};
}

}  // namespace vkvet
