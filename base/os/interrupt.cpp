#include "base/os/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <iostream>
#include <thread>

namespace vkvet {
namespace {

std::atomic<int> caught_signal;
std::atomic<Clock::time_point> caught_at;

void end_by(int number) {
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// timeout(1) signals its child and then the child's group, which is one request and not two.
void on_signal(int number) {
  if (caught_signal == 0) {
    caught_at = Clock::now();
    caught_signal = number;
  } else if (seconds_since(caught_at) > 1) {
    end_by(number);
  }
}

sigset_t stop_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  return signals;
}

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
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
    end_by(number);
  }
}

StopRequests::StopRequests() {
  const sigset_t signals = stop_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it works only once the signals are blocked.
bool StopRequests::wait(std::chrono::seconds longest) const {
  const sigset_t signals = stop_signals();
  const timespec time{.tv_sec = longest.count(), .tv_nsec = 0};
  return sigtimedwait(&signals, nullptr, &time) >= 0;
}

}  // namespace vkvet
