#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vkvet::reference {

using LaneList = std::span<const std::uint32_t>;

// The invocations of a workgroup that execute the current step. A lane's number is its local invocation index, and
// subgroups are runs of consecutive lanes.
class ActiveLanes {
 public:
  // All start active.
  explicit ActiveLanes(std::uint32_t lanes);

  std::uint32_t total() const { return total_; }
  bool are_all() const { return count_ == total_; }
  bool contains(std::uint32_t lane) const { return lane < total_ && mask_[lane] != 0; }
  // In rising order. Never empty.
  LaneList list() const { return std::span(list_).first(count_); }
  // All ones for an active lane and zero for any other, as wide as a register.
  const std::uint32_t* mask() const { return mask_.data(); }

  // Makes those lanes active whose entry is `wanted`.
  void select(const std::vector<std::uint32_t>& entries, std::uint32_t wanted);

  // Calls `body` with the first lane and the active lanes of each run of `size` lanes that has any.
  template <class Body>
  void for_each_group(std::uint32_t size, Body body) const {
    const LaneList lanes = list();
    for (std::size_t begin = 0, end = 0; begin < lanes.size(); begin = end) {
      const std::uint32_t first = lanes[begin] / size * size;
      while (end < lanes.size() && lanes[end] < first + size) {
        ++end;
      }
      body(first, lanes.subspan(begin, end - begin));
    }
  }

 private:
  std::uint32_t total_;
  std::uint32_t count_;
  std::vector<std::uint32_t> list_;
  std::vector<std::uint32_t> mask_;
};

}  // namespace vkvet::reference
