#include "compute/worker/background_compiler.hpp"

#include "base/os/this_process.hpp"
#include "compute/kernels/common/host.hpp"

namespace vkvet {
namespace {

// One for the job, and one for its supervisor.
constexpr std::size_t kCoresLeftFree = 2;

std::shared_ptr<Pipeline> try_to_compile(const Gpu& gpu, const Program& program) try {
  return gpu.compile(program);
} catch (const std::exception&) {
  return nullptr;  // The job that needs it meets the failure again, and reports it.
}

}  // namespace

BackgroundCompiler::~BackgroundCompiler() {
  const std::scoped_lock lock(mutex_);
  queue_.clear();
}

void BackgroundCompiler::add(std::span<const Program> programs) {
  const std::size_t most_threads = std::max(host_threads(), kCoresLeftFree + 1) - kCoresLeftFree;
  const std::scoped_lock lock(mutex_);
  for (const Program& program : programs) {
    if (added_.insert(program).second) {
      queue_.push_back(program);
    }
  }
  while (working_threads_ < std::min(most_threads, queue_.size())) {
    threads_.push_back(std::async(std::launch::async, [this] { work_off_queue(); }));
    ++working_threads_;
  }
}

std::shared_ptr<Pipeline> BackgroundCompiler::take(const Program& program) {
  std::unique_lock lock(mutex_);
  finished_one_.wait(lock, [&] { return !in_progress_.contains(program); });
  if (const auto finished = finished_.extract(program)) {
    return finished.mapped();
  }
  std::erase(queue_, program);
  return nullptr;
}

bool BackgroundCompiler::is_busy() const {
  const std::scoped_lock lock(mutex_);
  return working_threads_ > 0;
}

void BackgroundCompiler::work_off_queue() {
  lower_thread_priority();
  std::unique_lock lock(mutex_);
  while (!queue_.empty()) {
    const Program program = std::move(queue_.front());
    queue_.pop_front();
    in_progress_.insert(program);
    lock.unlock();
    std::shared_ptr<Pipeline> pipeline = try_to_compile(*gpu_, program);
    lock.lock();
    in_progress_.erase(program);
    finished_[program] = std::move(pipeline);
    finished_one_.notify_all();
  }
  --working_threads_;
}

}  // namespace vkvet
