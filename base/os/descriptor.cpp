#include "base/os/descriptor.hpp"

#include <unistd.h>

namespace vkvet {

Descriptor::~Descriptor() {
  if (is_open()) {
    close(number_);
  }
}

}  // namespace vkvet
