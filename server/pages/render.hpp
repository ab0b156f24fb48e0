#pragma once

#include "server/http/http.hpp"

namespace vkvet {

// Fills web/templates/NAME.html with the data, to which it adds "page": the page's name, the address of its JSON, and
// the parameters that it was given. Every string is escaped.
Response html_response(const Request& request, std::string_view name, Json data, int status = kOk);

}  // namespace vkvet
