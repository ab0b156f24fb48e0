#pragma once

// All the processes that descend from this one, as /proc shows them.

#include <cstdint>
#include <string_view>
#include <vector>

#include "base/os/interrupt.hpp"

namespace vkvet {

// From now on, a descendant whose parent ends becomes a child of this process, so that no daemon gets away.
void adopt_orphans();

// Those that are alive at one moment.
class Descendants {
 public:
  Descendants();

  bool empty() const { return ids_.empty(); }

  // What they, and the children that they waited for, have used so far.
  Seconds cpu_time() const { return cpu_time_; }

  bool any_waits_for_disk() const { return waits_for_disk_; }

  // On a TCP or a Unix socket.
  bool any_listens() const;

  // Whether one has loaded a library with this in its path.
  bool any_has_loaded(std::string_view library) const;

  void send(int signal) const;

 private:
  std::vector<int> ids_;
  Seconds cpu_time_{0};
  bool waits_for_disk_ = false;
};

}  // namespace vkvet
