#pragma once

#include <chrono>
#include <stdexcept>

namespace vkvet {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::time_point after(Seconds time) { return Clock::now() + std::chrono::ceil<Clock::duration>(time); }
inline double seconds_since(Clock::time_point start) { return Seconds(Clock::now() - start).count(); }

// Thrown by every wait in this folder once a caught signal has arrived.
class Interrupted : public std::runtime_error {
 public:
  Interrupted() : std::runtime_error("interrupted") {}
};

// From now on, the first SIGINT, SIGTERM or SIGHUP raises Interrupted, so that what was measured can be kept.
// Another, over a second later, ends the program at once.
void catch_interrupts();

void throw_if_interrupted();

void interruptible_sleep(Seconds time);

// If a signal was caught, ends the program by it, as a shell or `git bisect run` expects.
void exit_if_interrupted();

// For a server, which stops in good order on SIGINT or SIGTERM. Make it before any thread: those that start later
// leave these signals to it.
class StopRequests {
 public:
  StopRequests();

  // Whether one has come, or comes within this time.
  bool wait(std::chrono::seconds longest) const;
};

}  // namespace vkvet
