// On POSIX directly: reproc++ offers neither a process group, nor death with the parent, nor a bounded last wait.
#include "base/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/os/exec_arguments.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

using namespace std::chrono_literals;

// A child stuck in the kernel can outlive SIGKILL, and must not take us with it.
constexpr Seconds kWaitAfterKill = 1s;
// A wait of some milliseconds that takes this long was stopped: by a signal, or with its container or virtual machine.
constexpr Seconds kLeastPause = 2s;

struct Channel {
  Descriptor ours;
  Descriptor theirs;
};

Channel opened(int status, const std::array<int, 2>& ends) {
  if (status != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open a pipe to a child process");
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Channel from_child() {
  std::array<int, 2> ends{};
  return opened(pipe2(ends.data(), O_CLOEXEC), ends);
}

// A socket, since writing to one need not raise SIGPIPE.
Channel to_child() {
  std::array<int, 2> ends{};
  return opened(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), ends);
}

Seconds to_seconds(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

// One block from a descriptor that poll() found ready. Closes it at its end.
std::string read_block(Descriptor& from) {
  std::array<char, 1 << 16> block;
  const ssize_t count = read(from.get(), block.data(), block.size());
  if (count <= 0) {
    from = {};
    return "";
  }
  return {block.data(), static_cast<std::size_t>(count)};
}

}  // namespace

std::string Ending::describe() const {
  if (timed_out) {
    return "did not end in time";
  }
  return signal != 0 ? "ended on " + describe_signal(signal) : formatted("exited with code {}", exit_code);
}

Process::Process(const Command& command) {
  const ExecArguments arguments(command);
  Channel input = to_child();
  Channel output = from_child();
  Channel errors = from_child();
  Channel start_error = from_child();
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) {
    // Crashes are routine here, and a core file of a process with gigabytes mapped takes minutes to write.
    const rlimit no_core{};
    // If these were ignored, reaching a limit would look like a fault of the child's own.
    std::signal(SIGXCPU, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        setrlimit(RLIMIT_CORE, &no_core) == 0 && dup2(input.theirs.get(), STDIN_FILENO) >= 0 &&
        dup2(output.theirs.get(), STDOUT_FILENO) >= 0 && dup2(errors.theirs.get(), STDERR_FILENO) >= 0) {
      arguments.exec();
    }
    const int error = errno;
    _exit(write(start_error.theirs.get(), &error, sizeof error) > 0 ? 127 : 126);
  }
  int error = errno;
  start_error.theirs = {};
  if (id_ < 0 || read(start_error.ours.get(), &error, sizeof error) > 0) {
    kill_and_reap();
    throw std::system_error(error, std::generic_category(), "cannot start " + command.arguments.front());
  }
  input_ = std::move(input.ours);
  output_ = std::move(output.ours);
  errors_ = std::move(errors.ours);
}

Process::~Process() { kill_and_reap(); }

void Process::write_line(std::string_view line) {
  const std::string whole = std::string(line) + '\n';
  send(input_.get(), whole.data(), whole.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

std::optional<std::string> Process::read_line(Clock::time_point deadline) {
  while (unread_.find('\n') == std::string::npos && unread_.size() < kMostLineBytes) {
    // Both are asked before reading, so that what came in time is never lost.
    const bool last_look = has_ended() || is_past(deadline);
    if (!pump(last_look ? Clock::now() : postponed(deadline)) && last_look) {
      return unread_.empty() ? std::nullopt : std::optional(std::exchange(unread_, {}));
    }
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

Ending Process::finish(Clock::time_point deadline) {
  close_input();
  while (!has_ended() && !is_past(deadline)) {
    pump(postponed(deadline));
    unread_.clear();
  }
  ending_.timed_out = ending_.timed_out || !has_ended();
  // A child that hangs is asked about first, while it still holds its memory.
  if (ending_.timed_out && !ending_.host_cause) {
    ending_.host_cause = shortage(0);
  }
  kill_and_reap();
  pump(Clock::now());
  if (!ending_.timed_out && !ending_.clean()) {
    const auto cause = cause_of_signal(ending_.signal, cpu_time_);
    ending_.host_cause = cause ? cause : shortage(0);
  }
  return ending_;
}

std::string Process::take_log() {
  if (const std::size_t dropped = std::exchange(log_bytes_dropped_, 0); dropped > 0) {
    log_.insert(kMostLogBytes / 2, formatted("\n[{} left out]\n", format_bytes(dropped)));
  }
  return std::exchange(log_, {});
}

// Leaves the child unreaped, so that its id cannot pass to another process before its group is killed.
bool Process::has_ended() const {
  siginfo_t info{};
  return id_ <= 0 || waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool Process::is_stopped() const {
  siginfo_t info{};
  return id_ > 0 && waitid(P_PID, id_, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid != 0;
}

bool Process::pump(Clock::time_point deadline) {
  throw_if_interrupted();
  const auto start = Clock::now();
  if (id_ > 0) {
    use_.sample(id_);
  }
  // With its output closed the child is about to end, which poll() will not tell us.
  const auto longest = output_.is_open() ? 50ms : 1ms;
  const auto wait = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(deadline - start), 0ms, longest);
  std::array<pollfd, 2> sources{{{output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
  poll(sources.data(), sources.size(), static_cast<int>(wait.count()));
  if (const auto waited = Clock::now() - start; waited > kLeastPause || is_stopped()) {
    earliest_deadline_ = postponed(deadline) + waited;
    ++pauses_;
  }
  if (sources[1].revents != 0) {
    append_log(read_block(errors_));
  }
  if (sources[0].revents != 0) {
    unread_ += read_block(output_);
  }
  return sources[0].revents != 0;
}

void Process::append_log(std::string_view text) {
  log_ += text;
  if (log_.size() > kMostLogBytes) {
    log_bytes_dropped_ += log_.size() - kMostLogBytes;
    log_.erase(kMostLogBytes / 2, log_.size() - kMostLogBytes);
  }
}

void Process::kill_and_reap() noexcept {
  if (id_ <= 0) {
    return;
  }
  kill(-id_, SIGKILL);
  int status = 0;
  rusage usage{};
  const auto end = after(kWaitAfterKill);
  while (wait4(id_, &status, WNOHANG, &usage) == 0 && Clock::now() < end) {
    std::this_thread::sleep_for(1ms);
  }
  id_ = 0;
  cpu_time_ = to_seconds(usage.ru_utime) + to_seconds(usage.ru_stime);
  ending_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  ending_.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
}

Completed run_to_end(const Command& command, Seconds time_limit) {
  const auto deadline = after(time_limit);
  Process process(command);
  process.close_input();
  Completed completed;
  while (const auto line = process.read_line(deadline)) {
    if (completed.output.size() < Process::kMostLineBytes) {
      completed.output += *line + '\n';
    }
    // read_line() hands out what has arrived whatever the time, and a flood always has.
    if (process.is_past(deadline) && completed.output.size() >= Process::kMostLineBytes) {
      break;
    }
  }
  completed.ending = process.finish(deadline);
  completed.log = process.take_log();
  return completed;
}

}  // namespace vkvet
