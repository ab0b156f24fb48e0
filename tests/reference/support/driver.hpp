#pragma once

#include <memory>

#include "tests/reference/support/sample.hpp"

namespace vkvet::reference {

// Runs samples on a real driver, with all its features on: lavapipe, or the driver whose manifest VKVET_TEST_DRIVER
// names.
class Driver {
 public:
  // One for the whole process.
  static Driver& get();

  const Capabilities& capabilities() const { return capabilities_; }

  // Returns the buffers afterwards. The push constants get the addresses of the four buffers, and so does the sample.
  std::vector<Bytes> run(Sample& sample) const;

 private:
  struct State;

  Driver();
  ~Driver();

  Capabilities capabilities_;
  std::unique_ptr<State> state_;
};

}  // namespace vkvet::reference
