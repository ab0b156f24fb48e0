#pragma once

// The text helpers that the lookup library shares. They need no std::format: for that, see text.hpp.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vkvet {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  text.reserve((std::string_view(parts).size() + ...));
  (text.append(parts), ...);
  return text;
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

// All of `text` if it has no separator.
constexpr std::string_view text_before(std::string_view text, char separator) {
  return text.substr(0, text.find(separator));
}

// ASCII letters only.
std::string lower_case(std::string_view text);

std::string_view trimmed(std::string_view text);

// Whether all of `text` fits `pattern`, in which * stands for any characters.
bool matches_glob(std::string_view pattern, std::string_view text);

// Text from a driver or a report, with the control characters that a terminal would act on made spaces.
std::string printable(std::string_view text);

// Lower-case digits, with zeros in front up to `width`.
std::string format_digits(std::uint64_t value, std::size_t width, int base = 10);

// Two lower-case digits for each byte.
std::string hexadecimal(std::span<const std::uint8_t> bytes);

// "1 case", "2 cases".
std::string count_of(std::size_t count, std::string_view noun);

// "512 B", "4.5 GiB".
std::string format_bytes(std::uint64_t bytes);

// "3.26 us", "11.4 ms", "2.10 s".
std::string format_microseconds(double microseconds);

// FNV-1a, for the keys and checksums of policy.db, whose reader may link no hash library. Not for secrets.
std::uint64_t checksum(std::string_view bytes);

}  // namespace vkvet
