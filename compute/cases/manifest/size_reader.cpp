#include "compute/cases/manifest/size_reader.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostSizes = 256;
constexpr std::size_t kMostParameters = 16;
constexpr std::size_t kLongestParameter = 32;

std::vector<ManifestField> one_or_many(const ManifestField& field) {
  std::vector<ManifestField> all = field.json().is_array() ? field.items(kMostSizes) : std::vector{field};
  field.require(!all.empty(), "is empty");
  return all;
}

void require_few(const ManifestField& field, std::size_t sizes) {
  field.require(sizes <= kMostSizes, formatted("takes the case past {} sizes", kMostSizes));
}

// Every way to take one value of each parameter.
std::vector<SizeParameters> combinations_of(const ManifestField& parameters) {
  parameters.require(parameters.json().is_object() && !parameters.json().empty(),
                     R"(must give parameters their values, as in {"n": [1024, 4096]})");
  parameters.require(parameters.json().size() <= kMostParameters,
                     formatted("may have at most {} parameters", kMostParameters));
  std::vector<SizeParameters> sizes{{}};
  for (const ManifestField& parameter : parameters.members()) {
    const std::string& name = parameter.key();
    parameter.require(
        is_identifier(name) && name.size() <= kLongestParameter && name != "hash",
        formatted("must be a name of up to {} letters, digits and underscores, other than hash", kLongestParameter));
    const std::vector<ManifestField> values = one_or_many(parameter);
    require_few(parameter, sizes.size() * values.size());
    std::vector<SizeParameters> extended;
    for (SizeParameters& size : sizes) {
      for (const ManifestField& value : values) {
        size[name] = value.whole({}, kMostExactNumber);
        extended.push_back(size);
      }
    }
    sizes = std::move(extended);
  }
  return sizes;
}

}  // namespace

std::vector<SizeParameters> read_sizes(const ManifestField& sizes) {
  if (!sizes.is_given()) {
    return {SizeParameters()};
  }
  std::vector<SizeParameters> all;
  for (const ManifestField& group : one_or_many(sizes)) {
    for (SizeParameters& size : combinations_of(group)) {
      if (std::ranges::count(all, size) == 0) {
        all.push_back(std::move(size));
      }
    }
    require_few(group, all.size());
  }
  return all;
}

std::string describe_size(const SizeParameters& parameters) {
  std::string text;
  for (const auto& [name, value] : parameters) {
    text += formatted("/{}={}", name, value);
  }
  return text;
}

std::uint64_t read_count(const ManifestField& count, const SizeParameters& parameters) {
  const std::uint64_t value = count.whole(parameters, kMostExactNumber, 1);
  count.require(value > 0, "must not be 0");
  return value;
}

std::optional<Shape> read_shape(const ManifestField& shape, const SizeParameters& parameters) {
  if (!shape.is_given()) {
    return std::nullopt;
  }
  shape.allow_only(std::to_array<std::string_view>({"m", "n", "k", "batch"}));
  return Shape{.m = read_count(shape["m"], parameters),
               .n = read_count(shape["n"], parameters),
               .k = read_count(shape["k"], parameters),
               .batch = read_count(shape["batch"], parameters)};
}

}  // namespace vkvet
