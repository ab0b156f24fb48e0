#pragma once

#include <initializer_list>
#include <vector>

namespace vkvet {

// The items of all the groups, in their order.
template <typename Item>
std::vector<Item> flattened(std::initializer_list<std::vector<Item>> groups) {
  std::vector<Item> items;
  for (const std::vector<Item>& group : groups) {
    items.insert(items.end(), group.begin(), group.end());
  }
  return items;
}

}  // namespace vkvet
