#pragma once

#include "base/json/json.hpp"

namespace vkvet {

// Fills web/templates/NAME.html. Every string is escaped.
std::string render_template(std::string_view name, const Json& data);

}  // namespace vkvet
