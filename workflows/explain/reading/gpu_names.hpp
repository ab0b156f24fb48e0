#pragma once

#include <string_view>
#include <vector>

#include "quirks/model/device.hpp"
#include "workflows/explain/reading/story.hpp"

namespace vkvet {

// The first few GPUs that the text names, each once and under a name like its driver's: "rx6600" is an
// "AMD Radeon RX 6600". Failing a product's name it goes by a chip's or a processor's, and then by the vendor's.
std::vector<Device> gpus_named_in(std::string_view text);

// The same for a whole report, in whose story a bare number may be a GPU. It leaves out those that are said to
// work, and goes by the form's field for the hardware if that names one.
std::vector<Device> gpus_of_report(const Story& story, std::string_view text);

// The GPU that the title complains of, as far as it names one. It may have only a type.
std::optional<Device> gpu_in_title(std::string_view title);

}  // namespace vkvet
