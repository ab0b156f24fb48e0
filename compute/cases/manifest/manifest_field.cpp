#include "compute/cases/manifest/manifest_field.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kLongestKeyShown = 80;

const Json kAbsent;

}  // namespace

ManifestField::ManifestField(const Json& json, const ManifestField& parent, std::string key)
    : json_(&json),
      key_(std::move(key)),
      path_(concat(parent.path_, "/", printable(key_.substr(0, kLongestKeyShown)))) {}

bool ManifestField::is_given() const { return !json_->is_null(); }

void ManifestField::refuse(std::string_view rule) const {
  throw InputError(concat(path_.empty() ? "the document" : path_, " ", rule));
}

void ManifestField::require(bool holds, std::string_view rule) const {
  if (!holds) {
    refuse(rule);
  }
}

void ManifestField::allow_only(std::span<const std::string_view> keys,
                               std::span<const std::string_view> more_keys) const {
  require(json_->is_object(), "must be an object");
  std::vector<std::string_view> known(keys.begin(), keys.end());
  known.insert(known.end(), more_keys.begin(), more_keys.end());
  for (const ManifestField& member : members()) {
    if (std::ranges::count(known, member.key_) == 0) {
      member.refuse(concat("is no field; there are ", join(known)));
    }
  }
}

ManifestField ManifestField::operator[](std::string_view key) const {
  require(json_->is_object() || !is_given(), "must be an object");
  const auto found = json_->find(key);
  return {found != json_->end() ? *found : kAbsent, *this, std::string(key)};
}

std::vector<ManifestField> ManifestField::members() const {
  require(json_->is_object() || !is_given(), "must be an object");
  std::vector<ManifestField> all;
  for (const auto& member : json_->items()) {
    all.push_back({member.value(), *this, member.key()});
  }
  return all;
}

std::vector<ManifestField> ManifestField::items(std::size_t most) const {
  require(json_->is_array() || !is_given(), "must be an array");
  if (json_->size() > most) {
    refuse(formatted("has {} items, and may have at most {}", json_->size(), most));
  }
  std::vector<ManifestField> all;
  for (const Json& item : *json_) {
    all.push_back({item, *this, std::to_string(all.size())});
  }
  return all;
}

std::string ManifestField::text(std::optional<std::string_view> fallback) const {
  if (!is_given() && fallback) {
    return std::string(*fallback);
  }
  require(json_->is_string(), "must be a string");
  std::string given = json_->get<std::string>();
  require(given.find('\0') == std::string::npos, "must not hold a NUL");
  return given;
}

bool ManifestField::flag() const {
  require(json_->is_boolean() || !is_given(), "must be true or false");
  return is_given() && json_->get<bool>();
}

FormulaValue ManifestField::number(const SizeParameters& parameters) const {
  if (json_->is_boolean()) {
    return {.number = flag() ? 1.0 : 0.0};
  }
  if (json_->is_number()) {
    return {.number = json_->get<double>(), .is_float = json_->is_number_float()};
  }
  require(json_->is_string(), "must be a number or a formula");
  try {
    return evaluate(json_->get_ref<const std::string&>(), parameters);
  } catch (const InputError& error) {
    refuse(error.what());
  }
}

std::uint64_t ManifestField::whole(const SizeParameters& parameters, std::uint64_t most,
                                   std::optional<std::uint64_t> fallback) const {
  if (!is_given() && fallback) {
    return *fallback;
  }
  const double value = number(parameters).number;
  if (value != std::floor(value) && json_->is_string()) {
    refuse(formatted("comes to {}: round it with ceil() or floor()", value));
  }
  if (json_->is_boolean() || value != std::floor(value) || value < 0 || value > static_cast<double>(most)) {
    refuse(formatted("must be a whole number from 0 to {}, and is {}", most, value));
  }
  return static_cast<std::uint64_t>(value);
}

std::uint64_t ManifestField::bits(const SizeParameters& parameters, const NumberType& type) const {
  const double value = number(parameters).number;
  const std::optional<std::uint64_t> converted = type.bits_of(value);
  if (!converted || !std::isfinite(type.value_of(*converted))) {
    refuse(formatted("is {}, which does not fit {}", value, type.name));
  }
  return *converted;
}

std::uint64_t ManifestField::raw_bits(const SizeParameters& parameters, const NumberType& float_type,
                                      std::uint32_t bytes) const {
  if (json_->is_number_unsigned() && bytes == sizeof(std::uint64_t)) {
    return json_->get<std::uint64_t>();  // A double would round it.
  }
  const FormulaValue value = number(parameters);
  if (value.is_float) {
    return bits(parameters, float_type);
  }
  return bits(parameters, *find_number_type(formatted("{}{}", value.number < 0 ? 'i' : 'u', bytes * CHAR_BIT)));
}

}  // namespace vkvet
