#include "compute/kernels/common/window.hpp"

#include "base/text/text.hpp"

namespace vkvet {

SlidingWindow::SlidingWindow(Parameters& parameters, std::size_t dimensions) {
  const auto in = parameters.shape("in", dimensions + 1, dimensions + 2);
  const auto window = parameters.shape("k", dimensions, dimensions);
  const auto stride = parameters.per_axis("s", dimensions, 1);
  const auto padding = parameters.per_axis("p", dimensions, 0);
  const auto dilation = parameters.per_axis("d", dimensions, 1);
  channels = in[dimensions];
  images = in[dimensions + 1];
  parameters.product("the elements of the input", in, 0xffff'ffff);
  for (std::size_t i = 0; i < dimensions; ++i) {
    const std::uint64_t padded = parameters.product("a padded axis", {in[i] + 2 * padding[i]}, 1 << 28);
    const std::uint64_t span = (window[i] - 1) * dilation[i] + 1;
    if (span > padded) {
      parameters.refuse(formatted("the window spans {}, and the padded input only {}", span, padded));
    }
    const std::uint64_t outputs = (padded - span) / stride[i] + 1;
    const auto narrow = [](std::uint64_t value) { return static_cast<std::uint32_t>(value); };
    axes.at(i) = {narrow(in[i]),     narrow(window[i]),  narrow(outputs),
                  narrow(stride[i]), narrow(padding[i]), narrow(dilation[i])};
    channel_elements *= in[i];
    taps = parameters.product("the window's elements in all channels", {taps, window[i], channels}, 1 << 22) / channels;
    image_positions = parameters.product("the output positions", {image_positions, outputs, images}, 1U << 31) / images;
  }
}

std::string draw_window(Dice& dice, std::size_t dimensions) {
  std::array<std::vector<std::string>, 5> parts;
  auto& [in, window, stride, padding, dilation] = parts;
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    const std::uint64_t taps = dice.between(1, dimensions == 2 ? 7 : 3);
    const std::uint64_t spacing = dice.one_of({1, 1, 2, 3});
    in.push_back(std::to_string((taps - 1) * spacing + dice.between(1, dimensions == 2 ? 30 : 9)));
    window.push_back(std::to_string(taps));
    stride.push_back(std::to_string(dice.one_of({1, 1, 2, 3})));
    padding.push_back(std::to_string(dice.between(0, 3)));
    dilation.push_back(std::to_string(spacing));
  }
  const std::uint64_t channels = dice.between(1, 5);
  in.push_back(std::to_string(channels * dice.one_of({1, 2, 8})));
  in.push_back(std::to_string(dice.between(1, 3)));
  return formatted("in={}/k={}/s={}/p={}/d={}", join(in, "x"), join(window, "x"), join(stride, "x"), join(padding, "x"),
                   join(dilation, "x"));
}

}  // namespace vkvet
