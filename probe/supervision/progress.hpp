#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>

#include "base/os/interrupt.hpp"

namespace vkvet {

// Says on standard error what is being done: on a terminal in one line that changes, in a log every few seconds. It
// speaks from a thread of its own, so that a driver's hang is no silence.
class Progress {
 public:
  Progress();
  ~Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void doing(std::string activity);
  // A line that stays.
  void say(std::string_view line);

 private:
  void show() const;

  bool on_terminal_;
  std::mutex mutex_;
  std::condition_variable_any never_notified_;
  std::string activity_;
  Clock::time_point since_;
  std::jthread ticker_;
};

}  // namespace vkvet
