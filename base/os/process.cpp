// On POSIX directly: reproc++ offers neither a process group, nor death with the parent, nor a bounded last wait.
#include "base/os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

using namespace std::chrono_literals;

// A child stuck in the kernel can outlive SIGKILL, and must not take us with it.
constexpr Seconds kWaitAfterKill = 1s;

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

std::vector<std::string> changed_environment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(text_before(*entry, '=')))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : changes) {
    if (value) {
      entries.push_back(name + "=" + *value);
    }
  }
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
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
  return signal != 0 ? formatted("ended on signal {} ({})", signal, std::string_view(strsignal(signal)))
                     : formatted("exited with code {}", exit_code);
}

Process::Process(const Command& command) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> variables = changed_environment(command.environment);
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(variables);
  Channel input = to_child();
  Channel output = from_child();
  Channel errors = from_child();
  Channel start_error = from_child();
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ == 0) {
    // Crashes are routine here, and a core file of a process with gigabytes mapped takes minutes to write.
    const rlimit no_core{};
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        setrlimit(RLIMIT_CORE, &no_core) == 0 && dup2(input.theirs.get(), STDIN_FILENO) >= 0 &&
        dup2(output.theirs.get(), STDOUT_FILENO) >= 0 && dup2(errors.theirs.get(), STDERR_FILENO) >= 0 &&
        (command.folder.empty() || chdir(command.folder.c_str()) == 0)) {
      execvpe(argv[0], argv.data(), envp.data());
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
    const bool last_look = has_ended() || Clock::now() >= deadline;
    if (!pump(last_look ? Clock::now() : deadline) && last_look) {
      return unread_.empty() ? std::nullopt : std::optional(std::exchange(unread_, {}));
    }
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

Ending Process::finish(Clock::time_point deadline) {
  close_input();
  while (!has_ended() && Clock::now() < deadline) {
    pump(deadline);
    unread_.clear();
  }
  ending_.timed_out = ending_.timed_out || !has_ended();
  kill_and_reap();
  pump(Clock::now());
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

bool Process::pump(Clock::time_point deadline) {
  throw_if_interrupted();
  // With its output closed the child is about to end, which poll() will not tell us.
  const auto longest = output_.is_open() ? 50ms : 1ms;
  const auto wait = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()), 0ms, longest);
  std::array<pollfd, 2> sources{{{output_.get(), POLLIN, 0}, {errors_.get(), POLLIN, 0}}};
  poll(sources.data(), sources.size(), static_cast<int>(wait.count()));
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
  for (const auto end = after(kWaitAfterKill); waitpid(id_, &status, WNOHANG) == 0 && Clock::now() < end;) {
    std::this_thread::sleep_for(1ms);
  }
  id_ = 0;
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
    if (Clock::now() >= deadline + 500ms) {
      break;
    }
  }
  completed.ending = process.finish(deadline);
  completed.log = process.take_log();
  return completed;
}

}  // namespace vkvet
