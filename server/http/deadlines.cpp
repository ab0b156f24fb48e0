#include "server/http/deadlines.hpp"

#include <algorithm>

namespace vkvet {
namespace {

constexpr std::chrono::milliseconds kWatchInterval{500};
constexpr std::chrono::seconds kTimeForLastReply{1};
constexpr std::chrono::microseconds kTimePerByte{61};  // 16 KiB a second.

auto now() { return std::chrono::steady_clock::now(); }

}  // namespace

ConnectionDeadlines::ConnectionDeadlines(int port) : port_(port) {
  watcher_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stopping_.wait_for(lock, stop, kWatchInterval, [&] { return stop.stop_requested(); })) {
      cut_late_connections();
    }
  });
}

void ConnectionDeadlines::suspend(const Endpoint& peer) {
  const std::scoped_lock lock(mutex_);
  deadlines_[peer] = kNever;
}

void ConnectionDeadlines::allow(const Endpoint& peer, std::chrono::microseconds time) {
  const std::scoped_lock lock(mutex_);
  deadlines_[peer] = std::min(now() + time, std::max(latest_, now() + kTimeForLastReply));
}

void ConnectionDeadlines::credit(const Endpoint& peer, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = deadlines_.find(peer); found != deadlines_.end() && found->second != kNever) {
    found->second = std::min({found->second + time_to_move(bytes), now() + kPatience, latest_});
  }
}

std::chrono::microseconds ConnectionDeadlines::time_to_move(std::size_t bytes) {
  return static_cast<std::int64_t>(bytes) * kTimePerByte;
}

void ConnectionDeadlines::wind_down() {
  const std::scoped_lock lock(mutex_);
  latest_ = now() + kPatience;
  for (auto& [peer, deadline] : deadlines_) {
    deadline = deadline == kNever ? kNever : std::min(deadline, latest_);
  }
}

// Also forgets the connections that have closed.
void ConnectionDeadlines::cut_late_connections() {
  std::map<Endpoint, TimePoint> open;
  cut_connections(port_, [&](const Endpoint& peer) {
    const auto known = deadlines_.find(peer);
    const TimePoint deadline = known != deadlines_.end() ? known->second : std::min(now() + kPatience, latest_);
    open.emplace(peer, deadline);
    return deadline < now();
  });
  deadlines_ = std::move(open);
}

}  // namespace vkvet
