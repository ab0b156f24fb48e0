#include "base/os/this_process.hpp"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "base/os/exec_arguments.hpp"

namespace vkvet {

int process_id() { return getpid(); }

bool stderr_is_terminal() { return isatty(STDERR_FILENO) != 0; }

void replace_process(const Command& command) {
  ExecArguments(command).exec();
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot start " + command.arguments.front());
}

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void lower_thread_priority() {
  constexpr int kSteps = 10;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kSteps);  // On Linux each thread has its own.
}

void limit_allocator_caches() {
  constexpr int kMostArenas = 4;
  constexpr int kMappedApartFromBytes = 2 << 20;
  constexpr int kMostFreeBytesKept = 8 << 20;
  mallopt(M_ARENA_MAX, kMostArenas);
  mallopt(M_MMAP_THRESHOLD, kMappedApartFromBytes);
  mallopt(M_TRIM_THRESHOLD, kMostFreeBytesKept);
}

void release_free_memory() { malloc_trim(0); }

}  // namespace vkvet
