#pragma once

// The ways in which people write the name of a GPU.

#include <vector>

#include "base/text/pattern.hpp"

namespace vkvet {

// The name is `prefix` and the pattern's groups, with spaces between. A prefix that ends in + is joined to the first.
struct GpuSpelling {
  Pattern pattern;
  std::string_view prefix;
  std::string_view type = "discrete";  // Empty if the name does not tell.
};

// As "RX 6600".
std::vector<GpuSpelling> product_spellings();

// As "my 3090". These numbers are GPUs only in a sentence, not in a log.
std::vector<GpuSpelling> number_spellings();

// A chip, or the processor, board or phone that has the GPU in it.
std::vector<GpuSpelling> chip_spellings();

// The vendor alone, or its driver.
std::vector<GpuSpelling> vendor_spellings();

}  // namespace vkvet
