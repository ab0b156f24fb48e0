#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace vkvet {

// The fixed lists of case ids, by name.
const std::map<std::string, std::vector<std::string>>& case_lists();

// Cases of every kind of kernel at the shapes of real models. The seed draws the model, the layer, the types, and the
// number of tokens or the size of the image. For a software device every long axis is cut to an eighth.
std::vector<std::string> drawn_cases(std::uint32_t seed, std::size_t count, bool software_device);

}  // namespace vkvet
