#include "base/os/programs/process_tree.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "base/os/programs/descendants.hpp"

namespace vkvet {
namespace {

using namespace std::chrono_literals;

// poll() does not tell when a process ends, so this is also the error in a run's wall time.
constexpr std::chrono::milliseconds kPollInterval = 4ms;
// Under the second after which another Ctrl-C ends this process at once.
constexpr Seconds kTimeToTidyUp = 500ms;
// A process that is stuck in the kernel can outlive SIGKILL, and must not take us with it.
constexpr Seconds kWaitAfterKill = 5s;
// More than a pipe holds. Past this, what comes is from a process that still runs.
constexpr std::size_t kMostBytesToDrain = 2 << 20;
// A program may leave any number of orphans.
constexpr std::size_t kMostOrphanEndings = 1000;

// Dying at once, as when the reader of our output has gone, would leave the tree running.
void treat_as_interrupt(int signal) {
  struct sigaction on_interrupt{};
  sigaction(SIGINT, nullptr, &on_interrupt);
  sigaction(signal, &on_interrupt, nullptr);
}

// Whichever end closes first makes the other signal its owner.
Pipe open_lifeline(int process_group) {
  Pipe pipe = open_pipe();
  for (const Descriptor* end : {&pipe.read_end, &pipe.write_end}) {
    fcntl(end->get(), F_SETOWN, -process_group);
    fcntl(end->get(), F_SETSIG, SIGKILL);
    fcntl(end->get(), F_SETFL, O_ASYNC);
  }
  return pipe;
}

// Returns whether none is left.
bool signal_until_gone(int signal, bool repeat, Seconds longest) {
  const Clock::time_point deadline = after(longest);
  for (bool is_first = true; Clock::now() < deadline; is_first = false) {
    // The orphans of a process that ends are ours before it can be reaped, so without a child there is no descendant.
    pid_t reaped = 0;
    do {
      reaped = waitpid(-1, nullptr, WNOHANG);
    } while (reaped > 0);
    if (reaped < 0) {
      return true;
    }
    if (is_first || repeat) {
      Descendants().send(signal);
    }
    std::this_thread::sleep_for(kPollInterval);
  }
  return false;
}

}  // namespace

ProcessTree::ProcessTree() {
  adopt_orphans();
  // If this is inherited as ignored, children vanish without a status.
  std::signal(SIGCHLD, SIG_DFL);
  treat_as_interrupt(SIGPIPE);
  treat_as_interrupt(SIGQUIT);
}

const ProcessTree::Member& ProcessTree::start(const Command& command, ReplayedInput& input) {
  Pipe input_pipe = open_pipe();
  Pipe output = open_pipe();
  Pipe errors = open_pipe();
  fcntl(input_pipe.write_end.get(), F_SETFL, O_NONBLOCK);
  const int id =
      start_child(command, {.input = input_pipe.read_end, .output = output.write_end, .errors = errors.write_end});
  Child& child = children_.emplace_back();
  child.id = id;
  child.lifeline = open_lifeline(id);
  child.input = &input;
  child.input_pipe = std::move(input_pipe);
  child.output_pipe = std::move(output.read_end);
  child.error_pipe = std::move(errors.read_end);
  return child;
}

std::size_t ProcessTree::pump() {
  throw_if_interrupted();
  std::size_t written = 0;
  for (Child& child : children_) {
    const bool is_last = &child == &children_.back();
    written += exchange(child, is_last && written == 0 ? kPollInterval : 0ms);
  }
  if (!reap()) {
    return written;
  }
  // What a process wrote just before its end is still in the pipes.
  for (Child& child : children_) {
    for (std::size_t drained = 0, bytes = 1; bytes > 0 && drained < kMostBytesToDrain; drained += bytes) {
      bytes = exchange(child, 0ms);
      written += bytes;
    }
  }
  return written;
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): the descendants are ours only while a tree lives.
void ProcessTree::stop() noexcept {
  if (!signal_until_gone(SIGTERM, false, kTimeToTidyUp)) {
    signal_until_gone(SIGKILL, true, kWaitAfterKill);
  }
}

std::size_t ProcessTree::exchange(Child& child, std::chrono::milliseconds longest_wait) {
  const std::string_view unfed = child.input->bytes().substr(child.bytes_fed);
  if (unfed.empty() && !child.input->source().is_open()) {
    child.input_pipe.write_end = {};
  }
  const pollfd feeding =
      unfed.empty() ? pollfd{child.input->source().get(), POLLIN} : pollfd{child.input_pipe.write_end.get(), POLLOUT};
  std::array<pollfd, 3> polled{{feeding, {child.output_pipe.get(), POLLIN}, {child.error_pipe.get(), POLLIN}}};
  poll(polled.data(), polled.size(), static_cast<int>(longest_wait.count()));
  const auto& [input, output, errors] = polled;

  if (input.revents != 0 && unfed.empty()) {
    child.input->read_more();
  } else if (input.revents != 0) {
    child.bytes_fed += static_cast<std::size_t>(std::max<ssize_t>(write(input.fd, unfed.data(), unfed.size()), 0));
  }
  const std::string new_output = output.revents != 0 ? read_block(child.output_pipe) : "";
  const std::string new_errors = errors.revents != 0 ? read_block(child.error_pipe) : "";
  child.output.append(new_output);
  child.errors.append(new_errors);
  return new_output.size() + new_errors.size();
}

bool ProcessTree::reap() {
  bool any_ended = false;
  int status = 0;
  for (pid_t id = waitpid(-1, &status, WNOHANG); id > 0; id = waitpid(-1, &status, WNOHANG)) {
    any_ended = true;
    const auto child =
        std::ranges::find_if(children_, [&](const Child& each) { return each.id == id && !each.ending; });
    if (child != children_.end()) {
      child->ending = ending_of(status);
    } else if (orphan_endings_.size() < kMostOrphanEndings) {
      orphan_endings_.push_back(ending_of(status));
    }
  }
  return any_ended;
}

}  // namespace vkvet
