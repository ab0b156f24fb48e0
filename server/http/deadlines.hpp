#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "base/os/sockets.hpp"

namespace vkvet {

// Cuts the connections that are too slow. The HTTP library's timeouts start again with every byte, so without this a
// client could hold its thread for ever, and keep the server from stopping. Any number of threads may use it.
class ConnectionDeadlines {
 public:
  // How long a client may be silent, and how long the head of a request may take.
  static constexpr std::chrono::seconds kPatience{5};

  // Watches the connections to this port, on a thread of its own. A new one has kPatience.
  explicit ConnectionDeadlines(int port);

  // It is the server's turn: the connection has no deadline until the next call for it.
  void suspend(const Endpoint& peer);

  // It is the client's turn, for this long.
  void allow(const Endpoint& peer, std::chrono::microseconds time);

  // Adds the time that these bytes may take, up to kPatience from now.
  void credit(const Endpoint& peer, std::size_t bytes);

  // At the lowest rate that a client may have.
  static std::chrono::microseconds time_to_move(std::size_t bytes);

  // From now on no deadline is later than kPatience from now, or than a moment after the server's turn ends.
  void wind_down();

 private:
  using TimePoint = std::chrono::steady_clock::time_point;
  static constexpr TimePoint kNever = TimePoint::max();

  void cut_late_connections();

  int port_;
  std::mutex mutex_;
  std::map<Endpoint, TimePoint> deadlines_;
  TimePoint latest_ = kNever;
  std::condition_variable_any stopping_;
  std::jthread watcher_;
};

}  // namespace vkvet
