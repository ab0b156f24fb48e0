#pragma once

#include <string>
#include <string_view>

namespace vkvet {

// One Zstandard frame, with a checksum.
std::string compress(std::string_view bytes);

// For frames that compress() made. Throws if one is damaged.
std::string decompress(std::string_view frame);

}  // namespace vkvet
