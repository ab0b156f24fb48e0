#pragma once

#include "quirks/policy/pick.hpp"

namespace vkvet {

// Finds a policy's families by hash: searching the ordered map would take much of a pick's time.
class FamilyIndex {
 public:
  // It points into the policy.
  explicit FamilyIndex(const Policy& policy);

  // In any letter case. Null if there is none. Does not allocate.
  const NamedFamily* find(std::string_view name) const;

 private:
  std::size_t first_slot_of(std::string_view name) const;

  std::vector<const NamedFamily*> slots_;  // A power of two of them, at least three quarters empty.
};

}  // namespace vkvet
