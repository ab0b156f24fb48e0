#include "db/search/capability_terms.hpp"

#include <algorithm>

#include "base/text/lines.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

std::vector<Advertised> answers_where(const DeviceValues& values, auto test) {
  std::vector<Advertised> answers(values.size(), Advertised::kUnreported);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (const auto& value = values[row]) {
      answers[row] = test(*value) ? Advertised::kYes : Advertised::kNo;
    }
  }
  return answers;
}

CapabilityTerm both(CapabilityTerm first, const std::vector<Advertised>& second) {
  std::ranges::transform(first.answers, second, first.answers.begin(), std::ranges::min);
  return first;
}

}  // namespace

DeviceValues CapabilityTerms::values_of(std::string_view name) const {
  DeviceValues values(index_->rows);
  for (Query fact = db_->query("SELECT row, value FROM facts WHERE name = ?", {name}); fact.next();) {
    const auto value = static_cast<std::uint64_t>(fact.integer(1));
    for_devices_with(*db_, fact.integer(0),
                     [&](std::size_t row) { values.at(row) = std::max(values.at(row).value_or(0), value); });
  }
  return values;
}

DeviceValues CapabilityTerms::extension_values(std::string_view name) const {
  DeviceValues values = values_of(name);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row] && index_->lists_extensions[row]) {
      values[row] = 0;
    }
  }
  return values;
}

CapabilityTerm CapabilityTerms::shape(std::string_view wanted) const {
  CapabilityTerm term = feature(*find_feature("coopmat"));
  for (std::size_t row = 0; row < term.answers.size(); ++row) {
    const bool is_known = index_->lists_shapes[row] || term.answers[row] == Advertised::kNo;
    term.answers[row] = is_known ? Advertised::kNo : Advertised::kUnreported;
  }
  const std::vector<std::string_view> parts = split(wanted, '/');
  for (Query fact = db_->query("SELECT row, name FROM facts WHERE kind = 'm' AND name GLOB ? || '/*'", {parts.front()});
       fact.next();) {
    const std::string name = fact.text(1) + "/";
    const auto is_in_name = [&](std::string_view part) { return contains(name, concat("/", part, "/")); };
    if (std::all_of(parts.begin() + 1, parts.end(), is_in_name)) {
      for_devices_with(*db_, fact.integer(0), [&](std::size_t row) { term.answers.at(row) = Advertised::kYes; });
    }
  }
  return term;
}

CapabilityTerm CapabilityTerms::feature(const Feature& wanted) const {
  const bool is_of_subgroups = wanted.subgroup_operations != 0;
  const std::uint64_t bits = is_of_subgroups ? wanted.subgroup_operations : 1;
  CapabilityTerm term{answers_where(values_of(is_of_subgroups ? "subgroupSupportedOperations" : wanted.member),
                                    [&](std::uint64_t value) { return (value & bits) != 0; })};
  if (wanted.extension.empty()) {
    return term;
  }
  const DeviceValues listed = extension_values(wanted.extension);
  for (std::size_t row = 0; row < listed.size(); ++row) {
    if (listed[row] == 0U) {
      term.answers[row] = Advertised::kNo;
    } else if (listed[row] && term.answers[row] == Advertised::kUnreported) {
      term.answers[row] = Advertised::kByExtension;
    }
  }
  return term;
}

CapabilityTerm CapabilityTerms::part(const FeaturePart& wanted) const {
  if (wanted.kind == FeaturePart::Kind::kF16Accumulator) {
    return shape("*/c=f16");
  }
  if (wanted.kind == FeaturePart::Kind::kMatrixShape) {
    return shape(formatted("{}x{}x{}", wanted.m, wanted.n, wanted.k));
  }
  const std::uint64_t size = wanted.subgroup_size;
  const auto is_reached = answers_where(values_of("minSubgroupSize"), [&](auto least) { return least <= size; });
  const auto is_within = answers_where(values_of("maxSubgroupSize"), [&](auto most) { return size <= most; });
  return both(both(feature(wanted.wider()), is_reached), is_within);
}

CapabilityTerm CapabilityTerms::fact(const SearchIndex::FactName& fact, std::string_view comparison,
                                     std::uint64_t amount) const {
  DeviceValues values = fact.kind == FactKind::kExtension ? extension_values(fact.name) : values_of(fact.name);
  CapabilityTerm term{answers_where(values, [&](std::uint64_t value) {
    const char inequality = value < amount ? '<' : '>';
    return comparison.find(value == amount ? '=' : inequality) != std::string_view::npos;
  })};
  if (fact.kind == FactKind::kLimit) {
    term.limit = fact.name;
    term.values = std::move(values);
  }
  return term;
}

}  // namespace vkvet
