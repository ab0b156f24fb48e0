#pragma once

#include <stdexcept>

namespace vkvet {

// Bad usage or input: exit code 2, HTTP 400. Any other exception means "could not run": exit code 3, HTTP 500.
// A driver's failure is neither: it is a recorded Outcome.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace vkvet
