#pragma once

#include <map>

#include "compute/reference/cases.hpp"

namespace vkvet {

// Has the reference repeat a wrong result as the same device, so that a fault of our own shader is not held against a
// driver.
class SecondOpinions {
 public:
  // The capabilities must outlive this.
  explicit SecondOpinions(const Capabilities& capabilities) : capabilities_(&capabilities) {}

  // If the shader is at fault, the result becomes skipped, as an internal error. Otherwise its detail says what the
  // reference found. Results that name no wrong element are left alone.
  void review(Result& result, std::uint32_t seed);

 private:
  const Capabilities* capabilities_;
  std::map<std::pair<std::string, Tuning>, reference::SecondOpinion> opinions_;  // A failure is tried several times.
  double seconds_spent_ = 0;
};

}  // namespace vkvet
