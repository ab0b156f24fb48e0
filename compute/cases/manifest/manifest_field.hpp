#pragma once

#include <span>
#include <vector>

#include "base/json/json.hpp"
#include "compute/cases/manifest/formula.hpp"
#include "compute/cases/number_type.hpp"

namespace vkvet {

// A place in a case.json, which may be absent. Whatever it finds wrong is an InputError that starts with its path.
// The document must outlive it.
class ManifestField {
 public:
  explicit ManifestField(const Json& document) : json_(&document) {}

  bool is_given() const;
  const Json& json() const { return *json_; }
  const std::string& key() const { return key_; }

  [[noreturn]] void refuse(std::string_view rule) const;
  void require(bool holds, std::string_view rule) const;
  // A misspelt field would otherwise leave its default in force.
  void allow_only(std::span<const std::string_view> keys, std::span<const std::string_view> more_keys = {}) const;

  // These three give nothing for an absent field.
  ManifestField operator[](std::string_view key) const;
  std::vector<ManifestField> members() const;
  std::vector<ManifestField> items(std::size_t most) const;

  // Without a fallback the field must be given.
  std::string text(std::optional<std::string_view> fallback = {}) const;
  bool flag() const;
  FormulaValue number(const SizeParameters& parameters) const;
  std::uint64_t whole(const SizeParameters& parameters, std::uint64_t most,
                      std::optional<std::uint64_t> fallback = {}) const;
  // Its value in that type.
  std::uint64_t bits(const SizeParameters& parameters, const NumberType& type) const;
  // A whole number stands for bits, and one with a point or an exponent for a float of that type.
  std::uint64_t raw_bits(const SizeParameters& parameters, const NumberType& float_type, std::uint32_t bytes) const;

 private:
  ManifestField(const Json& json, const ManifestField& parent, std::string key);

  const Json* json_;
  std::string key_;
  std::string path_;
};

}  // namespace vkvet
