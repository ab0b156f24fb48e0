#include "compute/vulkan/promises/checks.hpp"

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/kernels/common/values.hpp"

namespace vkvet {
namespace promises {

void write_pattern(std::span<std::byte> bytes) {
  for (std::uint32_t index = 0; std::uint32_t& word : elements_of<std::uint32_t>(bytes)) {
    word = mix(index++);
  }
}

void write_poison(std::span<std::byte> bytes) { std::ranges::fill(elements_of<std::uint32_t>(bytes), kPoison); }

void expect_pattern(std::span<std::byte> bytes, std::uint32_t first, std::uint32_t added, std::string_view after) {
  for (std::uint32_t index = first; const std::uint32_t word : elements_of<std::uint32_t>(bytes)) {
    if (const std::uint32_t expected = mix(index) + added; word != expected) {
      throw JobEnded(Outcome::kWrong,
                     formatted("after {}, word {} is {:#x}, and should be {:#x}", after, index, word, expected));
    }
    ++index;
  }
}

}  // namespace promises

void Gpu::check_promise(Promise promise, Result& result) const {
  switch (promise) {
    case Promise::kMapping:
      promises::check_mapping(*state_);
      break;
    case Promise::kImportedHostMemory:
      promises::check_imported_host_memory(*this, *state_);
      break;
    case Promise::kPushDescriptors:
      promises::check_push_descriptors(*state_);
      break;
    case Promise::kTimelineSemaphores:
      promises::check_timeline_semaphores(*state_);
      break;
    case Promise::kTransferQueue:
      promises::check_transfer_queue(*this, *state_, result);
      break;
    case Promise::kMemoryBudget:
      promises::check_memory_budget(*state_, result);
      break;
  }
}

}  // namespace vkvet
