#include "base/text/text.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace vkvet {

std::string vformatted(std::string_view format, std::format_args arguments) { return std::vformat(format, arguments); }

std::string content_hash(std::string_view content) {
  return formatted("{:016x}", XXH3_64bits(content.data(), content.size()));
}

}  // namespace vkvet
