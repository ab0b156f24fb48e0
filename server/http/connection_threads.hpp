#pragma once

#include <httplib.h>

#include <future>
#include <list>

#include "base/core/strings.hpp"
#include "server/http/log.hpp"
#include "server/http/metrics.hpp"

namespace vkvet {

// A thread for each connection, so that idle and slow ones hold up no other. Past the limit they are closed at once.
// The library's pool will not do: in a burst it takes a thread for idle that is about to serve another connection.
class ConnectionThreads : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(Metrics& metrics) : metrics_(metrics) {}

  bool enqueue(std::function<void()> serve) override {
    threads_.remove_if(
        [](auto& thread) { return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    try {
      if (threads_.size() < kMostConnections) {
        threads_.push_back(std::async(std::launch::async, [this, serve = std::move(serve)] {
          ++metrics_.connections;
          serve();
          --metrics_.connections;
        }));
        return true;
      }
    } catch (const std::system_error& error) {
      log_error(concat("cannot start a thread: ", error.what()));
    }
    ++metrics_.connections_refused;
    return false;
  }

  void shutdown() override { threads_.clear(); }

 private:
  static constexpr std::size_t kMostConnections = 800;  // Within the usual limit of 1,024 descriptors.

  Metrics& metrics_;
  std::list<std::future<void>> threads_;
};

}  // namespace vkvet
