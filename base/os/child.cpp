// On POSIX directly: reproc++ offers neither a process group, nor death with the parent, nor a bounded last wait.
#include "base/os/child.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/os/exec_arguments.hpp"

namespace vkvet {
namespace {

// Outside the foreground group, a program that used the terminal would be stopped, and seem to hang. llama-cli would
// also print its answer there, and not where it is compared.
void leave_terminal() {
  const Descriptor terminal(open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (terminal.is_open()) {
    ioctl(terminal.get(), TIOCNOTTY);
  }
}

}  // namespace

Pipe open_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot open a pipe to a child process");
  }
  return {.read_end = Descriptor(ends[0]), .write_end = Descriptor(ends[1])};
}

int start_child(const Command& command, const ChildStreams& streams) {
  const ExecArguments arguments(command);
  Pipe start_error = open_pipe();
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    // Crashes are routine here, and a core file of a process with gigabytes mapped takes minutes to write.
    const rlimit no_core{};
    // If these were ignored, reaching a limit would look like a fault of the child's own.
    std::signal(SIGXCPU, SIG_DFL);
    std::signal(SIGXFSZ, SIG_DFL);
    leave_terminal();
    if (setpgid(0, 0) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent &&
        setrlimit(RLIMIT_CORE, &no_core) == 0 && dup2(streams.input.get(), STDIN_FILENO) >= 0 &&
        dup2(streams.output.get(), STDOUT_FILENO) >= 0 && dup2(streams.errors.get(), STDERR_FILENO) >= 0) {
      arguments.exec();
    }
    const int error = errno;
    _exit(write(start_error.write_end.get(), &error, sizeof error) > 0 ? 127 : 126);
  }
  int error = errno;
  start_error.write_end = {};
  if (child > 0 && read(start_error.read_end.get(), &error, sizeof error) <= 0) {
    return child;
  }
  if (child > 0) {
    waitpid(child, nullptr, 0);
  }
  throw std::system_error(error, std::generic_category(), "cannot start " + command.arguments.front());
}

std::string read_block(Descriptor& from) {
  std::array<char, 1 << 16> block;
  const ssize_t count = read(from.get(), block.data(), block.size());
  if (count <= 0) {
    from = {};
    return "";
  }
  return {block.data(), static_cast<std::size_t>(count)};
}

Ending ending_of(int wait_status) {
  return {.signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0,
          .exit_code = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 0};
}

}  // namespace vkvet
