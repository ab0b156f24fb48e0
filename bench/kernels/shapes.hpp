#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace vkvet {

// The fixed lists of case ids, by name.
const std::map<std::string, std::vector<std::string>>& case_lists();

// Cases at the shapes of real models, with sequence lengths and image sizes drawn from the seed.
std::vector<std::string> drawn_cases(std::uint32_t seed, std::size_t count);

}  // namespace vkvet
