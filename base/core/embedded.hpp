#pragma once

#include <map>
#include <string_view>

namespace vkvet {

// Files that the build put into the program with vkvet_embed: contents by relative path, aligned to 8 bytes.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace vkvet
