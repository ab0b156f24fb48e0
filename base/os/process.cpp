#include "base/os/process.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/os/child.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

using namespace std::chrono_literals;

// A child stuck in the kernel can outlive SIGKILL, and must not take us with it.
constexpr Seconds kWaitAfterKill = 1s;
// A wait of some milliseconds that takes this long was stopped: by a signal, or with its container or virtual machine.
constexpr Seconds kLeastPause = 2s;

// A socket, since writing to one need not raise SIGPIPE.
Pipe open_input_socket() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open a socket to a child process");
  }
  return {.read_end = Descriptor(ends[0]), .write_end = Descriptor(ends[1])};
}

Seconds to_seconds(const timeval& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
}

}  // namespace

std::string Ending::describe() const {
  if (timed_out) {
    return "did not end in time";
  }
  return signal != 0 ? "ended on " + describe_signal(signal) : formatted("exited with code {}", exit_code);
}

Process::Process(const Command& command) {
  Pipe input = open_input_socket();
  Pipe output = open_pipe();
  Pipe errors = open_pipe();
  id_ = start_child(command, {.input = input.read_end, .output = output.write_end, .errors = errors.write_end});
  input_ = std::move(input.write_end);
  output_ = std::move(output.read_end);
  errors_ = std::move(errors.read_end);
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
  const Ending reaped = ending_of(status);
  ending_.signal = reaped.signal;
  ending_.exit_code = reaped.exit_code;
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
