#include "quirks/text.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <ranges>

namespace vkvet {

std::string vformatted(std::string_view format, std::format_args arguments) { return std::vformat(format, arguments); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (auto piece : std::views::split(text, separator)) {
    pieces.emplace_back(piece.begin(), piece.end());
  }
  return pieces;
}

std::string format_bytes(std::uint64_t bytes) {
  static constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; amount /= 1024) {
    ++unit;
  }
  return formatted("{:.4g} {}", amount, kUnits.at(unit));
}

std::string format_microseconds(double microseconds) {
  const auto three_digits = [](double amount, std::string_view unit) {
    return formatted("{:.{}f} {}", amount, static_cast<int>(amount < 100) + static_cast<int>(amount < 10), unit);
  };
  if (microseconds < 1e3) {
    return three_digits(microseconds, "us");
  }
  return microseconds < 1e6 ? three_digits(microseconds / 1e3, "ms") : three_digits(microseconds / 1e6, "s");
}

std::string content_hash(std::string_view content) {
  return formatted("{:016x}", XXH3_64bits(content.data(), content.size()));
}

}  // namespace vkvet
