#include "base/os/programs/replayed_input.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/core/error.hpp"
#include "base/core/strings.hpp"
#include "base/os/child.hpp"

namespace vkvet {

ReplayedInput ReplayedInput::standard_input() {
  ReplayedInput input;
  if (isatty(STDIN_FILENO) == 0) {
    input.source_ = Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  }
  return input;
}

void ReplayedInput::read_more() {
  bytes_ += read_block(source_);
  if (bytes_.size() > kMostBytes) {
    throw InputError(concat("standard input is kept for every run, and may have at most ", format_bytes(kMostBytes),
                            ". Let the command read a file: sh -c 'PROGRAM < FILE'"));
  }
}

}  // namespace vkvet
