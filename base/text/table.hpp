#pragma once

#include <string>
#include <vector>

#include "base/core/strings.hpp"

namespace vkvet {

// Rows of text; the first is the heading.
using Table = std::vector<std::vector<std::string>>;

// Aligned columns for a terminal, each line starting with `indent`.
std::string terminal_table(const Table& table, std::string_view indent = "");

}  // namespace vkvet
