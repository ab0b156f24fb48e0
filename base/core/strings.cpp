#include "base/core/strings.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/core/controls.hpp"

namespace vkvet {
namespace {

template <class... Arguments>
std::string chars(Arguments... arguments) {
  std::array<char, 64> buffer{};
  const auto [end, error] = std::to_chars(buffer.data(), buffer.data() + buffer.size(), arguments...);
  return error == std::errc() ? std::string(buffer.data(), end) : "too many";
}

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    pieces.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  return lower;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

bool matches_glob(std::string_view pattern, std::string_view text) {
  const std::size_t first = pattern.find('*');
  if (first == std::string_view::npos) {
    return pattern == text;
  }
  if (!text.starts_with(pattern.substr(0, first))) {
    return false;
  }
  text.remove_prefix(first);
  pattern.remove_prefix(first + 1);
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(star + 1)) {
    const std::size_t found = text.find(pattern.substr(0, star));
    if (found == std::string_view::npos) {
      return false;
    }
    text.remove_prefix(found + star);
  }
  return text.ends_with(pattern);
}

std::string printable(std::string_view text) {
  return with_controls_replaced(text, [](char32_t /*control*/) { return std::string(" "); });
}

std::string format_digits(std::uint64_t value, std::size_t width, int base) {
  std::string digits = chars(value, base);
  return digits.insert(0, width - std::min(width, digits.size()), '0');
}

std::string hexadecimal(std::span<const std::uint8_t> bytes) {
  std::string digits;
  for (const std::uint8_t byte : bytes) {
    digits += format_digits(byte, 2, 16);
  }
  return digits;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return concat(std::to_string(count), " ", noun, count == 1 ? "" : "s");
}

std::string format_bytes(std::uint64_t bytes) {
  static constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  while (amount >= 1024) {
    amount /= 1024;
    ++unit;
  }
  return concat(chars(amount, std::chars_format::general, 4), " ", kUnits.at(unit));
}

std::string format_microseconds(double microseconds) {
  const auto three_digits = [](double amount, const char* unit) {
    return chars(amount, std::chars_format::fixed, static_cast<int>(amount < 100) + static_cast<int>(amount < 10)) +
           unit;
  };
  if (microseconds < 1e3) {
    return three_digits(microseconds, " us");
  }
  return microseconds < 1e6 ? three_digits(microseconds / 1e3, " ms") : three_digits(microseconds / 1e6, " s");
}

std::uint64_t checksum(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : bytes) {
    hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  }
  return hash;
}

}  // namespace vkvet
