#pragma once

// What the worker measures for a variant's survey. A failure of the driver ends the job, as anywhere else.

#include "compute/kernels/common/plan.hpp"

namespace vkvet {

// How long a submission should take: far below the 2 s of the shortest watchdogs.
inline constexpr double kSubmissionSeconds = 0.1;

// One submission, by both clocks.
struct Clocks {
  std::optional<double> device_s;  // Nothing on a queue without timestamps.
  double host_s = 0;
};

// Bytes a second.
struct MemorySpeed {
  double device_read = 0;   // A copy from this type to the memory that tensors live in.
  double device_write = 0;  // The copy back.
  double host_write = 0;    // These two are 0 for a type that cannot be mapped.
  double host_read = 0;
};

enum class Promise;
struct Result;

class Instruments {
 public:
  virtual ~Instruments() = default;

  // Checks a plan for the same problem, and returns the seconds of its fastest run.
  virtual double time(const Plan& plan) = 0;

  // Repeats the variant's own plan in one submission of about this length.
  virtual Clocks clocks(double seconds) = 0;

  // Nothing for a type that ordinary buffers cannot use, or that has no room.
  virtual std::optional<MemorySpeed> memory_speed(std::uint32_t type, std::uint64_t bytes) = 0;

  // Ends the job if the driver breaks it. May add traits.
  virtual void check_promise(Promise promise, Result& result) = 0;
};

}  // namespace vkvet
