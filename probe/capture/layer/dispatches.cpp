// Surrounds every dispatch with marks in the trail, and some with copies of their buffers.

#include <algorithm>

#include "base/core/codec.hpp"
#include "probe/capture/layer/snapshot_plan.hpp"

namespace vkvet::capture {
namespace {

using Stage = SnapshotHeader::Stage;

// A fault may depend on the data. So the first dispatches of a pipeline are recorded whatever their shape, while small.
constexpr std::uint32_t kMostExtraDispatches = 32;
constexpr std::uint64_t kMostBytesOfExtra = 16 << 20;
constexpr std::uint64_t kMostBytesOfAllExtras = 192 << 20;

// How many workgroups a dispatch has, or where the device will find that.
struct Grid {
  std::array<std::uint32_t, 3> size{};
  VkBuffer indirect = VK_NULL_HANDLE;
  VkDeviceSize indirect_offset = 0;
  bool starts_at_zero = true;

  std::uint64_t workgroups() const { return std::uint64_t{size[0]} * size[1] * size[2]; }
};

struct Capture {
  SnapshotPlan plan;
  VkBuffer snapshot = VK_NULL_HANDLE;
};

// Dispatches of one pipeline with the same grid and sizes mostly go the same way.
std::vector<std::uint64_t> shape_of(const Grid& grid, const SnapshotPlan& plan) {
  std::vector<std::uint64_t> shape(grid.size.begin(), grid.size.end());
  for (const BindingRecord& binding : plan.record.bindings) {
    shape.push_back(binding.bytes);
  }
  std::sort(shape.begin() + std::ssize(grid.size), shape.end());
  return shape;
}

// The 16th, the 256th and so on, for faults that show only after a while.
bool is_milestone(std::uint32_t dispatches) {
  constexpr int kBitsPerStep = 4;
  return dispatches > 1 && std::has_single_bit(dispatches) && std::countr_zero(dispatches) % kBitsPerStep == 0;
}

// The first shapes of a pipeline, and after those only a much larger one.
bool has_room_for_shape(const DeviceState& state, const Pipeline& pipeline, const Grid& grid) {
  return pipeline.recorded_shapes.size() < state.per_pipeline ||
         grid.workgroups() > 2 * pipeline.most_recorded_workgroups;
}

std::uint64_t bytes_in_memory(const DeviceState& state) {
  std::uint64_t bytes = 0;
  for (const std::weak_ptr<Snapshot>& each : state.snapshots) {
    if (const std::shared_ptr<Snapshot> snapshot = each.lock()) {
      bytes += snapshot->buffer->size();
    }
  }
  return bytes;
}

// A pipeline's first dispatch may fill the caps. Its other shapes leave room for those, and a repeat for new shapes.
bool fits_caps(const DeviceState& state, const Pipeline& pipeline, bool is_repeat, std::uint64_t bytes) {
  constexpr double kShareOfShapes = 0.8;
  constexpr double kShareOfRepeats = 0.25;
  constexpr std::uint64_t kTooSmallToMatter = 1 << 20;
  const double share_of_later = is_repeat && bytes > kTooSmallToMatter ? kShareOfRepeats : kShareOfShapes;
  const double share = pipeline.recorded_shapes.empty() ? 1 : share_of_later;
  return static_cast<double>(bytes_in_memory(state) + bytes) <= share * kMostMemoryBytes &&
         static_cast<double>(state.disk_bytes + bytes) <= share * kMostDiskBytes;
}

std::nullopt_t leave_out(PipelineStatus& status, LeftOut reason) {
  ++status.left_out.at(static_cast<std::size_t>(reason));
  return std::nullopt;
}

// Empty if it does not fit.
std::optional<Capture> take_snapshot(DeviceState& state, CommandBuffer& commands, SnapshotPlan plan, bool is_repeat) {
  const std::string number = std::to_string(state.dispatches);
  auto snapshot = std::make_shared<Snapshot>();
  if (plan.bytes <= kMostSnapshotBytes && fits_caps(state, *commands.pipeline, is_repeat, plan.bytes)) {
    snapshot->buffer = HostBuffer::create(state.host, state.folder / ("snapshot-" + number), plan.bytes);
  }
  if (!snapshot->buffer) {
    return std::nullopt;
  }
  plan.record.number = state.dispatches;
  write_record(state.folder / ("dispatch-" + number), encode(plan.record));
  state.disk_bytes += plan.bytes;
  state.snapshots.push_back(snapshot);
  commands.snapshots.push_back(snapshot);
  return Capture{.plan = std::move(plan), .snapshot = snapshot->buffer->handle()};
}

std::optional<Capture> capture_extra(DeviceState& state, CommandBuffer& commands, SnapshotPlan plan) {
  if (plan.bytes > kMostBytesOfExtra || state.extra_bytes + plan.bytes > kMostBytesOfAllExtras) {
    return std::nullopt;
  }
  state.extra_bytes += plan.bytes;
  plan.record.is_extra = true;
  return take_snapshot(state, commands, std::move(plan), /*is_repeat=*/true);
}

std::optional<Capture> start_capture(DeviceState& state, CommandBuffer& commands, const Grid& grid) {
  PipelineStatus& status = state.status_of(commands.pipeline != nullptr ? commands.pipeline->index : kUnknownPipeline);
  ++status.dispatches;
  ++state.dispatches;
  const bool has_known_grid =
      grid.starts_at_zero && (grid.indirect == VK_NULL_HANDLE || state.buffers.contains(grid.indirect));
  if (commands.pipeline == nullptr || commands.may_run_twice_at_once || commands.is_conditional || !has_known_grid) {
    return leave_out(status, LeftOut::kUnsupported);
  }
  Pipeline& pipeline = *commands.pipeline;
  const bool is_due = is_milestone(status.dispatches);
  const bool is_early = status.dispatches <= kMostExtraDispatches;
  const bool has_room = has_room_for_shape(state, pipeline, grid);
  const bool is_empty = grid.indirect == VK_NULL_HANDLE && grid.workgroups() == 0;
  if (is_empty || (!is_due && !is_early && !has_room)) {
    return std::nullopt;
  }
  std::optional<SnapshotPlan> plan = plan_snapshot(state, commands);
  if (!plan) {
    return leave_out(status, LeftOut::kUnsupported);
  }
  const std::vector<std::uint64_t> shape = shape_of(grid, *plan);
  const bool is_repeat = pipeline.recorded_shapes.contains(shape);
  if (!is_due && (is_repeat || !has_room)) {
    return is_early ? capture_extra(state, commands, std::move(*plan)) : std::nullopt;
  }
  const LeftOut obstacle = plan->bytes > kMostSnapshotBytes ? LeftOut::kTooLarge : LeftOut::kOverCap;
  std::optional<Capture> capture = take_snapshot(state, commands, std::move(*plan), is_repeat);
  if (!capture) {
    // A shape may get its turn later, and counts only once if it does not.
    return pipeline.left_out_shapes.insert(shape).second ? leave_out(status, obstacle) : std::nullopt;
  }
  pipeline.recorded_shapes.insert(shape);
  pipeline.most_recorded_workgroups = std::max(pipeline.most_recorded_workgroups, grid.workgroups());
  return capture;
}

// Adds the layer's own commands to a command buffer. None of them changes what is bound.
class Commands {
 public:
  explicit Commands(VkCommandBuffer handle) : handle_(handle) {}

  // All that came before has ended, and the host and all that comes after can see what it wrote.
  void barrier() const {
    const VkMemoryBarrier all{
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    VKVET_NEXT(handle_, vkCmdPipelineBarrier)(handle_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                              VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                                              &all, 0, nullptr, 0, nullptr);
  }

  void set_word(VkBuffer buffer, std::uint32_t index, std::uint32_t value) const {
    VKVET_NEXT(handle_, vkCmdFillBuffer)(handle_, buffer, index * sizeof value, sizeof value, value);
  }

  void copy_before(const Capture& capture, const Grid& grid) const {
    constexpr VkDeviceSize kGridAt = offsetof(SnapshotHeader, grid);
    set_stage(capture, Stage::kNotReached);
    if (grid.indirect != VK_NULL_HANDLE) {
      const VkBufferCopy arguments{.srcOffset = grid.indirect_offset, .dstOffset = kGridAt, .size = sizeof grid.size};
      copy({{grid.indirect, arguments}}, capture.snapshot);
    } else {
      VKVET_NEXT(handle_, vkCmdUpdateBuffer)(handle_, capture.snapshot, kGridAt, sizeof grid.size, grid.size.data());
    }
    copy(capture.plan.before, capture.snapshot);
    barrier();
    set_stage(capture, Stage::kRunning);
  }

  void copy_after(const Capture& capture) const {
    copy(capture.plan.after, capture.snapshot);
    barrier();
    set_stage(capture, Stage::kFinished);
  }

 private:
  void set_stage(const Capture& capture, Stage stage) const {
    set_word(capture.snapshot, 0, static_cast<std::uint32_t>(stage));
  }

  void copy(const std::vector<BufferCopy>& copies, VkBuffer to) const {
    for (const BufferCopy& each : copies) {
      VKVET_NEXT(handle_, vkCmdCopyBuffer)(handle_, each.from, to, 1, &each.range);
    }
  }

  VkCommandBuffer handle_;
};

void surround(VkCommandBuffer handle, const Grid& grid, const auto& record_dispatch) {
  std::optional<Capture> capture;
  VkBuffer trail = VK_NULL_HANDLE;
  std::uint32_t pipeline = kUnknownPipeline;
  {
    const LockedState state(handle);
    CommandBuffer& bound = state->command_buffers[handle];
    capture = start_capture(*state, bound, grid);
    trail = state->trail->handle();
    pipeline = bound.pipeline != nullptr ? bound.pipeline->index : kUnknownPipeline;
  }
  const Commands commands(handle);
  commands.barrier();
  if (capture) {
    commands.copy_before(*capture, grid);
  }
  commands.set_word(trail, pipeline, 1);
  commands.barrier();
  record_dispatch();
  commands.barrier();
  commands.set_word(trail, pipeline, 0);
  if (capture) {
    commands.copy_after(*capture);
    commands.barrier();
  }
}

void dispatch(VkCommandBuffer handle, std::uint32_t x, std::uint32_t y, std::uint32_t z) noexcept {
  surround(handle, {.size = {x, y, z}}, [&] { VKVET_NEXT(handle, vkCmdDispatch)(handle, x, y, z); });
}

void dispatch_indirect(VkCommandBuffer handle, VkBuffer buffer, VkDeviceSize offset) noexcept {
  surround(handle, {.indirect = buffer, .indirect_offset = offset},
           [&] { VKVET_NEXT(handle, vkCmdDispatchIndirect)(handle, buffer, offset); });
}

void dispatch_base(VkCommandBuffer handle, std::uint32_t first_x, std::uint32_t first_y, std::uint32_t first_z,
                   std::uint32_t x, std::uint32_t y, std::uint32_t z) noexcept {
  const Grid grid{.size = {x, y, z}, .starts_at_zero = first_x == 0 && first_y == 0 && first_z == 0};
  surround(handle, grid,
           [&] { VKVET_NEXT_OR_KHR(handle, vkCmdDispatchBase)(handle, first_x, first_y, first_z, x, y, z); });
}

}  // namespace

std::vector<layer::Hook> dispatch_hooks() {
  return {{"vkCmdDispatch", dispatch},
          {"vkCmdDispatchIndirect", dispatch_indirect},
          {"vkCmdDispatchBase", dispatch_base},
          {"vkCmdDispatchBaseKHR", dispatch_base}};
}

}  // namespace vkvet::capture
