#pragma once

#include <exception>

#include "server/http/http.hpp"

namespace vkvet {

// Carries the methods that a 405 must list.
struct WrongMethod : HttpError {
  explicit WrongMethod(const std::string& methods)
      : HttpError(kMethodNotAllowed, "this path takes " + methods), allowed(methods) {}

  std::string allowed;
};

// An HttpError has its own status. InputError gives 400, NotFound 404, Conflict 409, and any other exception 500.
int status_for(const std::exception_ptr& thrown);

// {"error": reason}, or a page for a browser.
Response refusal_response(const Request& request, const std::exception_ptr& thrown);

}  // namespace vkvet
