#include "base/os/host_limits.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <latch>
#include <map>
#include <thread>
#include <vector>

#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kKibibyte = 1024;
// What a program may ask for at once, between two samples.
constexpr std::uint64_t kSpareBytes = 2ULL << 30;
constexpr std::uint64_t kSpareFiles = 64;
constexpr std::uint64_t kSpareThreadsPerCore = 4;
// Half of the usual stack. Shader compilers recurse deeply.
constexpr std::uint64_t kLeastStackBytes = 4 << 20;
// With less than this a machine does little but page.
constexpr std::uint64_t kLeastAvailableBytes = 64 << 20;

constexpr std::array kCrashSignals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

// The lines of a file in /proc that read "Name:  123 kB", in bytes where they have that unit.
std::map<std::string, std::uint64_t> read_counters(const fs::path& path) {
  std::map<std::string, std::uint64_t> counters;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::string name(text_before(line, ':'));
    const std::uint64_t number = std::strtoull(line.c_str() + std::min(line.size(), name.size() + 1), nullptr, 10);
    counters[name] = line.ends_with(" kB") ? number * kKibibyte : number;
  }
  return counters;
}

std::uint64_t count_entries(const fs::path& folder) {
  std::uint64_t count = 0;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); entry != fs::directory_iterator(); entry.increment(gone)) {
    ++count;
  }
  return count;
}

// The largest number where there is no limit.
std::uint64_t limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::optional<HostCause> memory_shortage(int resource, std::uint64_t bytes_needed, std::string_view what) {
  const std::uint64_t limit = limit_on(resource);
  if (bytes_needed + kSpareBytes <= limit) {
    return std::nullopt;
  }
  return HostCause{.description = formatted("it came near the limit of {} on {}", format_bytes(limit), what),
                   .is_memory = true};
}

// Found by trying, since the limit may be the user's or a container's, and other processes count toward it.
bool can_start_threads(std::uint64_t count) {
  constexpr std::size_t kStackBytes = 256 << 10;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  std::latch all_started(1);
  const auto wait = [](void* latch) -> void* {
    static_cast<std::latch*>(latch)->wait();
    return nullptr;
  };
  std::vector<pthread_t> threads;
  pthread_t thread{};
  while (threads.size() < count && pthread_create(&thread, &attributes, wait, &all_started) == 0) {
    threads.push_back(thread);
  }
  all_started.count_down();
  for (const pthread_t started : threads) {
    pthread_join(started, nullptr);
  }
  pthread_attr_destroy(&attributes);
  return threads.size() == count;
}

// Drivers back memory with files there, and touching a page for which the disk has no room is a bus error.
std::optional<HostCause> full_folder() {
  for (const char* folder : {std::getenv("XDG_RUNTIME_DIR"), std::getenv("TMPDIR")}) {
    const fs::path path = folder != nullptr ? folder : "/tmp";
    std::error_code unknown;
    const fs::space_info space = fs::space(path, unknown);
    if (!unknown && space.available < kLeastAvailableBytes) {
      return HostCause{.description = "the disk of the temporary or the runtime folder is full"};
    }
  }
  return std::nullopt;
}

}  // namespace

void ResourceUse::sample(int process_id) {
  const fs::path folder = fs::path("/proc") / std::to_string(process_id);
  auto counters = read_counters(folder / "status");
  address_bytes_ = std::max({address_bytes_, counters["VmPeak"], counters["VmSize"]});
  data_bytes_ = std::max(data_bytes_, counters["VmData"]);
  threads_ = std::max(threads_, counters["Threads"]);
  open_files_ = std::max(open_files_, count_entries(folder / "fd"));
}

std::optional<HostCause> ResourceUse::shortage(std::uint64_t bytes_wanted) const {
  if (auto cause = memory_shortage(RLIMIT_AS, address_bytes_ + bytes_wanted, "its address space (ulimit -v)")) {
    return cause;
  }
  if (auto cause = memory_shortage(RLIMIT_DATA, data_bytes_ + bytes_wanted, "its data (ulimit -d)")) {
    return cause;
  }
  const auto memory = read_counters("/proc/meminfo");
  if (memory.contains("MemAvailable") && memory.at("MemAvailable") < kLeastAvailableBytes) {
    return HostCause{.description = "the machine has run out of memory", .is_memory = true};
  }
  if (const std::uint64_t limit = limit_on(RLIMIT_STACK); limit < kLeastStackBytes) {
    return HostCause{.description = formatted("its stacks are limited to {} (ulimit -s)", format_bytes(limit))};
  }
  if (const std::uint64_t limit = limit_on(RLIMIT_NOFILE); limit < open_files_ + kSpareFiles) {
    return HostCause{.description = formatted("it came near the limit of {} open files (ulimit -n)", limit)};
  }
  if (!can_start_threads(threads_ + kSpareThreadsPerCore * std::thread::hardware_concurrency())) {
    return HostCause{.description = "it came near the limit on processes and threads (ulimit -u, or a container's)"};
  }
  return std::nullopt;
}

std::optional<HostCause> cause_of_signal(int signal, Seconds cpu_time) {
  if (signal == SIGBUS) {
    return full_folder();
  }
  if (signal == 0 || std::ranges::count(kCrashSignals, signal) > 0) {
    return std::nullopt;
  }
  // The kernel's count of the time, by which it kills, is coarser than the one that it reports.
  constexpr double kLeastShareReported = 0.8;
  const std::uint64_t cpu_limit_s = limit_on(RLIMIT_CPU);
  const bool used_its_time = cpu_time.count() >= kLeastShareReported * static_cast<double>(cpu_limit_s);
  if (signal == SIGXCPU || (signal == SIGKILL && used_its_time)) {
    return HostCause{.description = "it reached the limit on CPU time (ulimit -t)"};
  }
  if (signal == SIGXFSZ) {
    return HostCause{.description = "it reached the limit on the size of a file (ulimit -f)"};
  }
  if (signal == SIGKILL) {
    return HostCause{.description = "it was killed from outside, as the kernel does when memory runs out",
                     .is_memory = true};
  }
  return HostCause{.description = "it was ended from outside, by " + describe_signal(signal)};
}

std::string describe_signal(int signal) {
  return formatted("signal {} ({})", signal, std::string_view(strsignal(signal)));
}

}  // namespace vkvet
