#pragma once

#include <deque>

#include "base/os/child.hpp"
#include "base/os/programs/replayed_input.hpp"
#include "base/text/excerpt.hpp"

namespace vkvet {

// A user's commands and all that they start, daemons included. Unlike a Process, they follow no protocol of ours: they
// may fork, read their input or not, and write without end. The tree takes every descendant of this process for its
// own, so no other child may run while it lives.
class ProcessTree {
 public:
  static constexpr std::size_t kMostKeptBytes = 16 << 20;  // Of each stream.

  // A command that the tree started.
  struct Member {
    Excerpt output{kMostKeptBytes};
    Excerpt errors{kMostKeptBytes};
    std::optional<Ending> ending;  // Empty while it runs.
  };

  ProcessTree();
  ~ProcessTree() { stop(); }
  ProcessTree(const ProcessTree&) = delete;
  ProcessTree& operator=(const ProcessTree&) = delete;

  // The member lives as long as the tree, and so must `input`. Throws std::system_error if it cannot be started.
  const Member& start(const Command& command, ReplayedInput& input);

  // Moves input and output along and notes what has ended, waiting a few milliseconds at most. Returns how many bytes
  // the members wrote. Throws Interrupted.
  std::size_t pump();

  // How the processes ended that outlived their parents.
  const std::vector<Ending>& orphan_endings() const { return orphan_endings_; }

  // Asks all that is left to end, and kills it if it does not. The endings stay as they were before.
  void stop() noexcept;

 private:
  struct Child : Member {
    int id = 0;
    ReplayedInput* input = nullptr;
    std::size_t bytes_fed = 0;
    Pipe input_pipe;  // Holding the read end too spares this process a SIGPIPE.
    Descriptor output_pipe;
    Descriptor error_pipe;
    Pipe lifeline;  // When it closes, however this process ends, the kernel kills the child's process group.
  };

  static std::size_t exchange(Child& child, std::chrono::milliseconds longest_wait);
  // Returns whether any process had ended.
  bool reap();

  std::deque<Child> children_;
  std::vector<Ending> orphan_endings_;
};

}  // namespace vkvet
