#pragma once

#include <string_view>

namespace vkvet {

// All of `text` if it has no separator.
constexpr std::string_view text_before(std::string_view text, char separator) {
  return text.substr(0, text.find(separator));
}

}  // namespace vkvet
