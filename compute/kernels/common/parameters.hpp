#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vkvet {

// The KEY=VALUE parts of a case id. Everything here throws InputError, with the id and the cause.
// Ids are read in any letter case. The canonical id has the parts in the order, and with the spelling, in which the
// kernel reads them.
class Parameters {
 public:
  using Numbers = std::vector<std::uint64_t>;

  static constexpr std::uint64_t kMostOnAnAxis = 0x7fff'ffff;

  explicit Parameters(std::string_view id);

  const std::string& kernel() const { return kernel_; }

  std::string word(const std::string& key, const std::vector<std::string_view>& choices);
  // With a fallback the part is optional, and left out of the canonical id where it has that value.
  std::uint64_t number(const std::string& key, std::uint64_t least, std::uint64_t most,
                       std::optional<std::uint64_t> fallback = {});
  // "4096x512": from `fewest` to `axes` positive numbers, padded with ones to `axes`.
  Numbers shape(const std::string& key, std::size_t fewest, std::size_t axes);
  // One number for all axes, or one for each.
  Numbers per_axis(const std::string& key, std::size_t axes, std::uint64_t least);

  // The product, refused if it is above `most`.
  std::uint64_t product(std::string_view what, const Numbers& factors, std::uint64_t most) const;

  [[noreturn]] void refuse(std::string_view why) const;

  // Refuses parts that were not read.
  std::string canonical_id() const;

 private:
  std::string take(const std::string& key);
  Numbers numbers(const std::string& key, std::uint64_t least, std::uint64_t most);
  void spell(const std::string& key, std::span<const std::uint64_t> values);

  std::string id_;
  std::string kernel_;
  std::map<std::string, std::string> unread_;
  std::string canonical_;
};

}  // namespace vkvet
