#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <set>

#include "compute/vulkan/gpu.hpp"

namespace vkvet {

// Compiles the pipelines of later jobs on the spare cores, while the GPU runs the present one.
class BackgroundCompiler {
 public:
  explicit BackgroundCompiler(const Gpu& gpu) : gpu_(&gpu) {}
  // Drops what it has not begun, and waits for the rest.
  ~BackgroundCompiler();
  BackgroundCompiler(const BackgroundCompiler&) = delete;
  BackgroundCompiler& operator=(const BackgroundCompiler&) = delete;

  // They are begun in this order, after those added earlier.
  void add(std::span<const Program> programs);

  // Waits if the program is being compiled. Null if the caller must compile it: it was never added, had not been
  // begun, or failed. Any thread may call this.
  std::shared_ptr<Pipeline> take(const Program& program);

  bool is_busy() const;

 private:
  void work_off_queue();

  const Gpu* gpu_;
  mutable std::mutex mutex_;
  std::condition_variable finished_one_;
  std::set<Program> added_;
  std::deque<Program> queue_;
  std::set<Program> in_progress_;
  std::map<Program, std::shared_ptr<Pipeline>> finished_;
  std::size_t working_threads_ = 0;
  std::vector<std::future<void>> threads_;  // Last, so that they end before the rest does.
};

}  // namespace vkvet
