#pragma once

// What the stored reports answer to each kind of term.

#include "db/search/terms.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {

class CapabilityTerms {
 public:
  CapabilityTerms(Connection& db, const SearchIndex& index) : db_(&db), index_(&index) {}

  // "16x16x16" or "*", with any parts such as "/a=f16" after it.
  CapabilityTerm shape(std::string_view wanted) const;
  CapabilityTerm feature(const Feature& wanted) const;
  CapabilityTerm part(const FeaturePart& wanted) const;

  // `comparison` holds each of <, = and > that is to count. An extension's value is 1 where it is listed.
  CapabilityTerm fact(const SearchIndex::FactName& fact, std::string_view comparison, std::uint64_t amount) const;

 private:
  DeviceValues values_of(std::string_view name) const;
  DeviceValues extension_values(std::string_view name) const;

  Connection* db_;
  const SearchIndex* index_;
};

}  // namespace vkvet
