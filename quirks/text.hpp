#pragma once

#include <cstdint>
#include <format>
#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

std::string vformatted(std::string_view format, std::format_args arguments);

// std::format, with its machinery compiled once instead of in every file that formats.
template <class... Arguments>
std::string formatted(std::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return vformatted(format.get(), std::make_format_args(arguments...));
}

template <class Strings>
std::string join(const Strings& parts, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& part : parts) {
    joined.append(before).append(part);
    before = separator;
  }
  return joined;
}

// The pieces point into `text`. Empty pieces are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

// "512 B", "4.5 GiB".
std::string format_bytes(std::uint64_t bytes);

// "3.26 us", "11.4 ms", "2.10 s".
std::string format_microseconds(double microseconds);

// 16 hexadecimal digits that name some content (XXH3). Not for secrets.
std::string content_hash(std::string_view content);

}  // namespace vkvet
