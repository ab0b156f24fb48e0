#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <string>

namespace vkvet {

// What the server has done since it started. Any thread may use it.
class Metrics {
 public:
  // `route` is a route's method and path, never a client's text, so that the labels stay few.
  void count_request(const std::string& route, int status, double seconds);

  // In Prometheus's text format.
  std::string text() const;

  std::atomic<std::uint64_t> runs_stored = 0;
  std::atomic<std::uint64_t> connections = 0;
  std::atomic<std::uint64_t> connections_refused = 0;

 private:
  static constexpr std::array kBounds{0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0};

  struct RouteCounts {
    std::map<int, std::uint64_t> by_status;
    std::array<std::uint64_t, kBounds.size()> within{};
    std::uint64_t count = 0;
    double seconds = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, RouteCounts> routes_;
};

}  // namespace vkvet
