#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>

#include "base/core/strings.hpp"

namespace vkvet {

std::string vformatted(std::string_view format, std::format_args arguments);

// std::format, with its machinery compiled once instead of in every file that formats.
template <class... Arguments>
std::string formatted(std::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return vformatted(format.get(), std::make_format_args(arguments...));
}

// 16 hexadecimal digits that name some content (XXH3). Not for secrets.
std::string content_hash(std::string_view content);

}  // namespace vkvet
