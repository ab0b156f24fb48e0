#pragma once

#include "base/core/error.hpp"

namespace vkvet {

// Nothing stored has this name: HTTP 404.
class NotFound : public InputError {
 public:
  using InputError::InputError;
};

// Something else already has this name: HTTP 409.
class Conflict : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace vkvet
