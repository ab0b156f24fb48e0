#pragma once

// The tensor layouts and views of SPV_NV_tensor_addressing, which map the elements of a matrix to memory.

#include <array>
#include <cstdint>
#include <glslang/SPIRV/spirv.hpp11>

namespace vkvet::reference {

inline constexpr std::uint32_t kMostTensorDimensions = 5;

// Dimension 0 is the outermost.
using TensorCoordinates = std::array<std::uint32_t, kMostTensorDimensions>;

// A value of either type has a register for each word of its struct.
struct TensorLayout {
  TensorCoordinates block_size;
  TensorCoordinates size;
  TensorCoordinates stride;
  TensorCoordinates offset;
  TensorCoordinates span;
  std::uint32_t clamp_value;
};

struct TensorView {
  TensorCoordinates size;
  TensorCoordinates stride;
  std::uint32_t first_row;
  std::uint32_t rows;
  std::uint32_t first_column;
  std::uint32_t columns;
};

inline constexpr std::size_t kTensorLayoutWords = sizeof(TensorLayout) / sizeof(std::uint32_t);
inline constexpr std::size_t kTensorViewWords = sizeof(TensorView) / sizeof(std::uint32_t);

// Where an element of a matrix lies.
struct TensorPlace {
  enum class Kind {
    kInside,
    kClipped,    // A load keeps the old element, and a store skips it.
    kClamped,    // A load gives the clamp value, and a store skips it.
    kUndefined,  // Outside a tensor that has no clamp mode.
  };

  Kind kind = Kind::kInside;
  std::uint32_t index = 0;  // In elements, or in blocks.
  TensorCoordinates block{};
  TensorCoordinates in_block{};
};

// All that one load or store knows of its tensor.
struct TensorAddressing {
  std::uint32_t dimensions = 0;
  spv::TensorClampMode clamp_mode = spv::TensorClampMode::Undefined;
  TensorLayout layout{};

  std::uint32_t view_dimensions = 0;  // 0 without a view.
  bool view_has_sizes = false;
  TensorCoordinates permutation{};
  TensorView view{};

  TensorPlace place_of(std::uint32_t row, std::uint32_t column, std::uint32_t matrix_columns) const;
};

}  // namespace vkvet::reference
