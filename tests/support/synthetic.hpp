#pragma once

#include "quirks/model/run.hpp"

namespace vkvet {

// A made-up run, for tests and benchmarks of the store and the server. Its device's name says that it is synthetic.
struct SyntheticRun {
  std::uint32_t gpu = 0;
  std::uint32_t driver = 0;  // The version is 25.DRIVER.0.
  std::uint32_t serial = 0;  // Makes the id, and the start time in seconds after 2026 began.
  std::size_t results = 4;   // Each case has the variants portable, wide, half and matrix; the last uses coopmat.
  bool matrix_fails = false;

  Run make() const;
};

}  // namespace vkvet
