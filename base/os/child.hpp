#pragma once

// Starting a child process and talking to it: what Process and ProcessTree share.

#include "base/os/process.hpp"

namespace vkvet {

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

// No child inherits an end unless it is one of its streams. Throws std::system_error.
Pipe open_pipe();

struct ChildStreams {
  const Descriptor& input;
  const Descriptor& output;
  const Descriptor& errors;
};

// Returns the id of a child that leads a process group of its own, has no terminal, writes no core file, and is killed
// if the calling thread ends. Throws std::system_error if the program cannot be started.
int start_child(const Command& command, const ChildStreams& streams);

// One block from a descriptor that poll() found ready. Closes it at its end.
std::string read_block(Descriptor& from);

// The signal or the exit code in a status from wait().
Ending ending_of(int wait_status);

}  // namespace vkvet
