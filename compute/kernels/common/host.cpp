#include "compute/kernels/common/host.hpp"

#include <atomic>
#include <future>
#include <thread>

namespace vkvet {

std::size_t host_threads() {
  // Beyond this the bus sets the pace, and each thread's staging buffer only costs memory.
  constexpr unsigned kMost = 16;
  static const std::size_t threads = std::clamp(std::thread::hardware_concurrency(), 1U, kMost);
  return threads;
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      for (std::size_t index = next++; index < count; index = next++) {
        body(index);
      }
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> others;
  while (others.size() + 1 < std::min(count, host_threads())) {
    others.push_back(std::async(std::launch::async, work));
  }
  work();
  for (auto& other : others) {
    other.get();
  }
}

}  // namespace vkvet
