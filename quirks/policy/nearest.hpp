#pragma once

// Finds the measured case that is most like another. Distances are ratios, so each axis is kept as a logarithm.

#include "quirks/model/result.hpp"

namespace vkvet {

// Columns count double, since they decide between a mat-vec and tiles.
class NearestSize {
 public:
  void add(Size size);

  // The index, in the order of add(), of the nearest. There must be one. Does not allocate.
  std::size_t find(Size size) const;

 private:
  std::vector<std::int32_t> bytes_;
  std::vector<std::int32_t> columns_;
};

// n counts most, since it decides the variant and the width of its tiles. A case with a smaller n is further off than
// one with a larger: its tiles are narrow, and would read a many times.
class NearestShape {
 public:
  void add(const Shape& shape);

  // As above.
  std::size_t find(const Shape& shape) const;

 private:
  std::vector<std::int32_t> rows_;  // m times the batch.
  std::vector<std::int32_t> n_;
  std::vector<std::int32_t> k_;
  std::vector<std::int32_t> windows_;
};

}  // namespace vkvet
