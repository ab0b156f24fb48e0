#pragma once

#include <cstddef>
#include <set>

namespace vkvet {

// Some of the changes that a search may make, by their place in its list. The likeliest is 0.
using Subset = std::set<std::size_t>;

}  // namespace vkvet
