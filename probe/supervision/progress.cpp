#include "probe/supervision/progress.hpp"

#include <iostream>

#include "base/os/this_process.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kClearLine = "\r\033[K";

bool is_terminal() {
  const char* kind = std::getenv("TERM");
  return stderr_is_terminal() && kind != nullptr && std::string_view(kind) != "dumb";
}

}  // namespace

Progress::Progress() : on_terminal_(is_terminal()) {
  ticker_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const std::chrono::milliseconds interval(on_terminal_ ? 100 : 5000);
    while (!never_notified_.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      show();
    }
  });
}

Progress::~Progress() {
  ticker_ = {};
  std::cerr << (on_terminal_ ? kClearLine : "");
}

void Progress::doing(std::string activity) {
  const std::scoped_lock lock(mutex_);
  activity_ = std::move(activity);
  since_ = Clock::now();
}

void Progress::say(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  std::cerr << concat(on_terminal_ ? kClearLine : "", printable(line), "\n");
}

void Progress::show() const {
  if (activity_.empty()) {
    return;
  }
  const double waited = seconds_since(since_);
  const std::string line = printable(waited < 2 ? activity_ : formatted("{} ({:.0f} s)", activity_, waited));
  // With wrapping off, a long line cannot push the next one down.
  std::cerr << (on_terminal_ ? concat(kClearLine, "\033[?7l", line, "\033[?7h") : line + '\n');
}

}  // namespace vkvet
