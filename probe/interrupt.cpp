#include "probe/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <thread>

namespace vkvet {
namespace {

std::atomic<int> caught_signal;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int number) { caught_signal = number; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // nohup(1) asks for this one to stay ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    sigaction(SIGHUP, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (caught_signal != 0) {
    throw Interrupted();
  }
}

void interruptible_sleep(Seconds time) {
  for (const auto end = after(time); Clock::now() < end;) {
    throw_if_interrupted();
    std::this_thread::sleep_until(std::min(end, after(Seconds(0.05))));
  }
}

void exit_if_interrupted() {
  if (const int number = caught_signal; number != 0) {
    std::cout.flush();
    std::raise(number);
  }
}

}  // namespace vkvet
