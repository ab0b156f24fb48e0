#include "base/os/system.hpp"

#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <thread>

#include "base/os/files.hpp"

namespace vkvet {
namespace {

Seconds read_clock(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

}  // namespace

std::string host_name() {
  utsname machine{};
  return uname(&machine) == 0 ? machine.nodename : "";
}

std::string user_name() {
  const passwd* user = getpwuid(getuid());
  return user != nullptr ? user->pw_name : "";
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (const std::size_t colon = line.find(": "); line.starts_with("model name") && colon != std::string::npos) {
      return line.substr(colon + 2);
    }
  }
  return "";
}

std::string boot_id() {
  constexpr std::size_t kMostBytes = 64;
  return read_file("/proc/sys/kernel/random/boot_id", kMostBytes);
}

double load_per_core() {
  double load = 0;
  getloadavg(&load, 1);
  return load / std::max(1U, std::thread::hardware_concurrency());
}

Seconds time_suspended() { return read_clock(CLOCK_BOOTTIME) - read_clock(CLOCK_MONOTONIC); }

}  // namespace vkvet
