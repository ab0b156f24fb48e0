#pragma once

#include "base/json/json.hpp"

namespace vkvet {

// The benchmark's JSON as Markdown tables.
std::string markdown_tables(const Json& report);

}  // namespace vkvet
