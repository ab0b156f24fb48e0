#pragma once

#include <string_view>
#include <vector>

#include "quirks/model/device.hpp"

namespace vkvet {

// The first few GPUs that the text names, each once and under a name like its driver's: "rx6600" is an
// "AMD Radeon RX 6600". Failing a product's name it goes by a chip's or a processor's, and then by the vendor's.
std::vector<Device> gpus_named_in(std::string_view text);

// The GPU that the first line complains of, as far as it names one.
std::optional<Device> gpu_in_title(std::string_view text);

}  // namespace vkvet
