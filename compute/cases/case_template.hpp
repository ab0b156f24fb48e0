#pragma once

#include <filesystem>
#include <span>
#include <string>

namespace vkvet {

// A case.json for these SPIR-V files, as variants if there are several. It has each one's buffers, constants and push
// constants, with values that suit a shader which maps n elements to n. Throws InputError, which names the file.
std::string case_template(std::span<const std::filesystem::path> shaders);

}  // namespace vkvet
