#include "compute/reference/machine/registers.hpp"

#include <algorithm>
#include <cstring>
#include <memory>

namespace vkvet::reference {
namespace {

std::uint32_t* aligned_to_vector(std::vector<std::uint32_t>& words) {
  void* start = words.data();
  std::size_t bytes = words.size() * sizeof(std::uint32_t);
  return static_cast<std::uint32_t*>(std::align(Registers::kLanesInVector * sizeof(std::uint32_t), 1, start, bytes));
}

void blend(std::uint32_t* target, const std::uint32_t* source, const std::uint32_t* mask, std::uint32_t width) {
  across_lanes(width, [=](std::size_t lane) {
    target[lane] = (source[lane] & mask[lane]) | (target[lane] & ~mask[lane]);
    return 0U;
  });
}

}  // namespace

// One register more than asked for stays zero, and serves as the doubts of all that are exact.
Registers::Registers(std::size_t count, std::uint32_t lanes)
    : width_(width_for(lanes)),
      words_((count + 1) * 2 * width_ + kLanesInVector),
      first_(aligned_to_vector(words_)),
      all_exact_(first_ + count * 2 * width_),
      is_doubtful_(count) {}

Doubt* Registers::edit_doubts(Reg reg) {
  if (!is_doubtful(reg)) {
    std::fill_n(new_doubts(reg), width_, kExact);
    set_doubtful(reg, true);
  }
  return new_doubts(reg);
}

void Registers::fill(Reg reg, std::uint32_t value, Doubt doubt) {
  std::fill_n(bits(reg), width_, value);
  set_doubtful(reg, doubt != kExact);
  if (doubt != kExact) {
    std::fill_n(new_doubts(reg), width_, doubt);
  }
}

// Registers are short, so whole vectors in line beat a call of memcpy.
void Registers::copy(Reg target, Reg source) {
  const std::uint32_t words = is_doubtful(source) ? 2 * width_ : width_;
  std::uint32_t* to = bits(target);
  const std::uint32_t* from = bits(source);
  for (std::uint32_t done = 0; done < words; done += kLanesInVector) {
    std::memmove(to + done, from + done, kLanesInVector * sizeof(std::uint32_t));
  }
  set_doubtful(target, is_doubtful(source));
}

void Registers::copy_where(Reg target, Reg source, const std::uint32_t* mask) {
  blend(bits(target), bits(source), mask, width_);
  if (is_doubtful(target) || is_doubtful(source)) {
    blend(edit_doubts(target), doubts(source), mask, width_);
  }
}

void Registers::copy_lane(Reg target, std::uint32_t target_lane, Reg source, std::uint32_t source_lane) {
  bits(target)[target_lane] = bits(source)[source_lane];
  if (is_doubtful(target) || is_doubtful(source)) {
    edit_doubts(target)[target_lane] = doubts(source)[source_lane];
  }
}

}  // namespace vkvet::reference
