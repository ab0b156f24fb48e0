#include "probe/capture/layer/snapshot_plan.hpp"

#include <algorithm>
#include <cstring>

namespace vkvet::capture {
namespace {

// Nothing says how far a shader reaches from an address.
constexpr VkDeviceSize kMostBytesFromAddress = 32 << 20;

// Of regions within a snapshot.
constexpr std::uint64_t kAlignment = 256;

// A part of a buffer that the dispatch can reach.
struct Range {
  const Buffer* buffer = nullptr;
  VkDeviceSize offset = 0;
  VkDeviceSize bytes = 0;
  bool may_be_written = false;
  std::optional<BindingRecord> binding;  // None if it is reached by address.

  // Ranges can overlap only if these are equal.
  const void* memory() const {
    return buffer->memory != VK_NULL_HANDLE ? static_cast<const void*>(buffer->memory) : buffer->handle;
  }
  VkDeviceSize start() const { return buffer->memory_offset + offset; }
  VkDeviceSize end() const { return start() + bytes; }
};

class Planner {
 public:
  Planner(const DeviceState& state, const CommandBuffer& commands) : state_(state), commands_(commands) {}

  std::optional<SnapshotPlan> plan() && {
    const Pipeline& pipeline = *commands_.pipeline;
    plan_.record = {.pipeline = pipeline.index, .push_constants = commands_.push_constants};
    for (const auto& [point, use] : pipeline.interface.bindings) {
      const auto bound = commands_.sets.find(point.set);
      if (bound == commands_.sets.end() || !bound->second.set) {
        plan_.record.may_lack_memory = true;
      } else if (bound->second.set->layout->may_change_after_binding) {
        return std::nullopt;
      } else {
        add_binding(bound->second, point, use.may_be_written);
      }
    }
    if (pipeline.interface.uses_addresses) {
      add_pushed_addresses();
    }
    add_regions();
    return std::move(plan_);
  }

 private:
  void add_binding(const BoundSet& bound, const BindingPoint& point, bool may_be_written) {
    const auto elements = bound.set->buffers.find(point.binding);
    if (elements == bound.set->buffers.end()) {
      plan_.record.may_lack_memory = true;
      return;
    }
    for (const auto& [element, descriptor] : elements->second) {
      const std::shared_ptr<Buffer> buffer = descriptor.buffer.lock();
      const VkDeviceSize offset = descriptor.offset + dynamic_offset(bound, point.binding, element);
      if (!buffer || offset >= buffer->size) {
        plan_.record.may_lack_memory = true;
        continue;
      }
      const VkDeviceSize bytes = std::min(descriptor.range, buffer->size - offset);
      const BindingRecord record{.set = point.set, .binding = point.binding, .array_element = element, .bytes = bytes};
      ranges_.push_back({buffer.get(), offset, bytes, may_be_written, record});
    }
  }

  static std::uint32_t dynamic_offset(const BoundSet& bound, std::uint32_t binding, std::uint32_t element) {
    const auto& bindings = bound.set->layout->bindings;
    const auto found = bindings.find(binding);
    if (found == bindings.end() || !found->second.first_dynamic_offset) {
      return 0;
    }
    const std::size_t index = *found->second.first_dynamic_offset + element;
    return index < bound.dynamic_offsets.size() ? bound.dynamic_offsets[index] : 0;
  }

  // Any eight bytes of the push constants that point into a buffer are taken for an address.
  void add_pushed_addresses() {
    const std::string& constants = commands_.push_constants;
    for (std::size_t at = 0; at + sizeof(VkDeviceAddress) <= constants.size(); at += sizeof(VkDeviceAddress)) {
      VkDeviceAddress address = 0;
      std::memcpy(&address, constants.data() + at, sizeof address);
      for (const auto& [handle, buffer] : state_.buffers) {
        const VkDeviceSize offset = address - buffer->address;
        if (buffer->address != 0 && offset < buffer->size) {
          const VkDeviceSize bytes = std::min(buffer->size - offset, kMostBytesFromAddress);
          ranges_.push_back({.buffer = buffer.get(), .offset = offset, .bytes = bytes, .may_be_written = true});
        }
      }
    }
  }

  // Ranges that overlap in memory, even through different buffers, make one region.
  void add_regions() {
    std::ranges::sort(ranges_, {}, [](const Range& range) { return std::pair(range.memory(), range.start()); });
    for (auto first = ranges_.begin(); first != ranges_.end();) {
      VkDeviceSize end = first->end();
      auto last = first + 1;
      for (; last != ranges_.end() && last->memory() == first->memory() && last->start() < end; ++last) {
        end = std::max(end, last->end());
      }
      add_region({first, last}, end - first->start());
      first = last;
    }
  }

  std::uint64_t reserve(std::uint64_t bytes) {
    const std::uint64_t at = (plan_.bytes + kAlignment - 1) / kAlignment * kAlignment;
    plan_.bytes = at + bytes;
    return at;
  }

  void add_region(std::span<const Range> ranges, std::uint64_t bytes) {
    const VkDeviceSize start = ranges.front().start();
    RegionRecord region{.bytes = bytes, .before_at = reserve(bytes)};
    if (std::ranges::any_of(ranges, &Range::may_be_written)) {
      region.after_at = reserve(bytes);
    }
    VkDeviceSize copied_to = start;
    for (const Range& range : ranges) {
      if (range.buffer->address != 0 && (region.device_address == 0 || !range.binding)) {
        region.device_address = range.buffer->address + range.offset - (range.start() - start);
      }
      if (range.binding) {
        BindingRecord& binding = plan_.record.bindings.emplace_back(*range.binding);
        binding.region = plan_.record.regions.size();
        binding.offset = range.start() - start;
      }
      if (range.end() > copied_to) {
        const VkBufferCopy rest{.srcOffset = copied_to - range.buffer->memory_offset,
                                .dstOffset = copied_to - start,
                                .size = range.end() - copied_to};
        add_copies(region, {range.buffer->handle, rest});
        copied_to = range.end();
      }
    }
    plan_.record.regions.push_back(region);
  }

  // The copy's destination counts from the start of the region.
  void add_copies(const RegionRecord& region, const BufferCopy& copy) {
    plan_.before.push_back(copy);
    plan_.before.back().range.dstOffset += region.before_at;
    if (region.after_at != 0) {
      plan_.after.push_back(copy);
      plan_.after.back().range.dstOffset += region.after_at;
    }
  }

  const DeviceState& state_;
  const CommandBuffer& commands_;
  std::vector<Range> ranges_;
  SnapshotPlan plan_;
};

}  // namespace

std::optional<SnapshotPlan> plan_snapshot(const DeviceState& state, const CommandBuffer& commands) {
  return Planner(state, commands).plan();
}

}  // namespace vkvet::capture
