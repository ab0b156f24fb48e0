#include "quirks/lookup/family_index.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace vkvet {
namespace {

// The bit in which an ASCII letter differs from its capital, in each byte of a word.
constexpr std::uint64_t kCaseBits = 0x2020'2020'2020'2020;

bool equal_in_any_case(std::string_view first, std::string_view second) {
  const auto lower = [](char letter) { return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter; };
  return first == second || std::ranges::equal(first, second, {}, lower, lower);
}

// The same in any letter case. It takes eight characters at a time, and the last word may overlap the one before.
std::uint64_t hash_of(std::string_view name) {
  constexpr std::uint64_t kMultiplier = 0x9e37'79b9'7f4a'7c15;
  constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
  std::uint64_t hash = name.size() * kMultiplier;
  for (std::size_t start = 0; name.size() >= kWordBytes && start < name.size(); start += kWordBytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, name.data() + std::min(start, name.size() - kWordBytes), kWordBytes);
    hash = (std::rotl(hash, 29) ^ (word | kCaseBits)) * kMultiplier;
  }
  return hash;
}

}  // namespace

FamilyIndex::FamilyIndex(const Policy& policy) : slots_(std::bit_ceil(4 * policy.families.size() + 2)) {
  for (const NamedFamily& family : policy.families) {
    std::size_t slot = first_slot_of(family.first);
    while (slots_[slot] != nullptr) {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    slots_[slot] = &family;
  }
}

// The high bits of a product are the best mixed.
std::size_t FamilyIndex::first_slot_of(std::string_view name) const {
  return static_cast<std::size_t>(hash_of(name) >> (64 - std::countr_zero(slots_.size())));
}

const NamedFamily* FamilyIndex::find(std::string_view name) const {
  std::size_t slot = first_slot_of(name);
  while (slots_[slot] != nullptr && !equal_in_any_case(slots_[slot]->first, name)) {
    slot = (slot + 1) & (slots_.size() - 1);
  }
  return slots_[slot];
}

}  // namespace vkvet
