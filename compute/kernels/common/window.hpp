#pragma once

#include <array>

#include "compute/kernels/common/kernel.hpp"

namespace vkvet {

// How a convolution's window slides over images of two or three axes. In two, the third axis has one element.
struct SlidingWindow {
  struct Axis {
    std::uint32_t size = 1;
    std::uint32_t window = 1;
    std::uint32_t outputs = 1;
    std::uint32_t stride = 1;
    std::uint32_t padding = 0;
    std::uint32_t dilation = 1;
  };

  // Reads in=, k=, s=, p= and d=.
  SlidingWindow(Parameters& parameters, std::size_t dimensions);

  std::array<Axis, 3> axes;
  std::uint64_t channels = 1;
  std::uint64_t images = 1;
  std::uint64_t channel_elements = 1;  // Of the input.
  std::uint64_t taps = 1;              // Elements of the window, in one channel.
  std::uint64_t image_positions = 1;   // Places of the window, in one image.
};

// Those parameters for a small window of awkward shape.
std::string draw_window(Dice& dice, std::size_t dimensions);

}  // namespace vkvet
