#include "compute/cases/number_type.hpp"

#include <algorithm>
#include <cmath>

namespace vkvet {

double NumberType::least() const { return is_signed ? -most() - 1 : 0; }

double NumberType::most() const {
  if (scalar == reference::ScalarType::kBool) {
    return 1;
  }
  return static_cast<double>(std::min(reference::mask_of(scalar) >> (is_signed ? 1 : 0), kMostExactNumber - 1));
}

std::optional<std::uint64_t> NumberType::bits_of(double value) const {
  if (is_float()) {
    return reference::float_bits(value, scalar);
  }
  if (value != std::floor(value) || value < least() || value > most()) {
    return std::nullopt;
  }
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value)) & reference::mask_of(scalar);
}

double NumberType::value_of(std::uint64_t bits) const {
  if (is_float()) {
    return reference::float_value(bits, scalar);
  }
  return is_signed ? static_cast<double>(reference::sign_extended(bits, scalar)) : static_cast<double>(bits);
}

const NumberType* find_number_type(std::string_view name) {
  const auto* found = std::ranges::find(kNumberTypes, name, &NumberType::name);
  return found != kNumberTypes.end() ? found : nullptr;
}

}  // namespace vkvet
