#include "compute/kernels/common/parameters.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "base/core/error.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"

namespace vkvet {

Parameters::Parameters(std::string_view id)
    : id_(id), kernel_(lower_case(id.substr(0, id.find('/')))), canonical_(kernel_) {
  const std::string lowered = lower_case(id);
  const auto parts = split(lowered, '/');
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const auto pair = split(parts[i], '=');
    if (pair.size() != 2) {
      refuse(formatted("'{}' is not KEY=VALUE", parts[i]));
    }
    if (!unread_.emplace(pair[0], pair[1]).second) {
      refuse(formatted("{} is given twice", pair[0]));
    }
  }
}

std::string Parameters::word(const std::string& key, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, take(key), lower_case);
  if (found == choices.end()) {
    refuse(formatted("{} must be one of {}", key, join(choices)));
  }
  canonical_ += formatted("/{}={}", key, *found);
  return std::string(*found);
}

std::uint64_t Parameters::number(const std::string& key, std::uint64_t least, std::uint64_t most,
                                 std::optional<std::uint64_t> fallback) {
  if (fallback && !unread_.contains(key)) {
    return *fallback;
  }
  const Numbers values = numbers(key, least, most);
  if (values.size() != 1) {
    refuse(formatted("{} must be one number", key));
  }
  if (values[0] != fallback) {
    spell(key, values);
  }
  return values[0];
}

Parameters::Numbers Parameters::shape(const std::string& key, std::size_t fewest, std::size_t axes) {
  Numbers values = numbers(key, 1, kMostOnAnAxis);
  if (values.size() < fewest || values.size() > axes) {
    refuse(fewest == axes ? formatted("{} must have {} axes", key, axes)
                          : formatted("{} must have {} to {} axes", key, fewest, axes));
  }
  spell(key, values);
  values.resize(axes, 1);
  return values;
}

Parameters::Numbers Parameters::per_axis(const std::string& key, std::size_t axes, std::uint64_t least) {
  Numbers values = numbers(key, least, kMostOnAnAxis);
  if (values.size() != 1 && values.size() != axes) {
    refuse(formatted("{} must be one number, or {}", key, axes));
  }
  const bool all_same = std::ranges::min(values) == std::ranges::max(values);
  spell(key, std::span(values).first(all_same ? 1 : axes));
  values.resize(axes, values[0]);
  return values;
}

std::uint64_t Parameters::product(std::string_view what, const Numbers& factors, std::uint64_t most) const {
  std::uint64_t total = 1;
  for (const std::uint64_t factor : factors) {
    if (__builtin_mul_overflow(total, factor, &total) || total > most) {
      refuse(formatted("too large: {} would exceed the limit of {}", what, most));
    }
  }
  return total;
}

void Parameters::refuse(std::string_view why) const {
  throw InputError(printable(formatted("bad case '{:.200}': {:.400}", id_, why)));
}

std::string Parameters::canonical_id() const {
  if (!unread_.empty()) {
    refuse(formatted("{} has no parameter '{}'", kernel_, unread_.begin()->first));
  }
  return canonical_;
}

std::string Parameters::take(const std::string& key) {
  const auto part = unread_.extract(key);
  if (!part) {
    refuse(formatted("{}= is missing", key));
  }
  return part.mapped();
}

Parameters::Numbers Parameters::numbers(const std::string& key, std::uint64_t least, std::uint64_t most) {
  const std::string text = take(key);
  Numbers values;
  for (const std::string_view digits : split(text, 'x')) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), values.emplace_back());
    if (error != std::errc() || end != digits.end() || values.back() < least || values.back() > most) {
      refuse(formatted("'{}' in {} is not a whole number from {} to {}", digits, key, least, most));
    }
  }
  return values;
}

void Parameters::spell(const std::string& key, std::span<const std::uint64_t> values) {
  canonical_ += "/" + key;
  for (char separator = '='; const std::uint64_t value : values) {
    canonical_ += std::exchange(separator, 'x') + std::to_string(value);
  }
}

}  // namespace vkvet
