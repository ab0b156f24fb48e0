// Records, submits, waits and times.

#include <chrono>
#include <cstring>

#include "compute/vulkan/state.hpp"

namespace vkvet {
namespace {

using Access = vk::AccessFlagBits;
using Stage = vk::PipelineStageFlagBits;

constexpr std::uint64_t kReceiptBytes = 256;
constexpr std::uint64_t kStagingStepBytes = 4 << 20;

// Borrows an idle slot, or makes one. A slot whose submission failed is not used again.
class Submitter {
 public:
  Submitter(Gpu::State& gpu, std::uint64_t staging_bytes) : gpu_(&gpu), slot_(take_slot()) {
    if (slot_->staging.mapped.size() < kReceiptBytes + staging_bytes) {
      slot_->staging =
          gpu.allocate(kReceiptBytes + round_up(staging_bytes, kStagingStepBytes), MemoryUse::kStaging, false);
    }
  }

  BufferView staging(std::uint64_t bytes) const { return {&slot_->staging, kReceiptBytes, bytes}; }
  std::span<std::byte> mapped(std::uint64_t bytes) const { return slot_->staging.mapped.subspan(kReceiptBytes, bytes); }

  Clocks run(const std::function<void(const Commands&)>& record, bool timed) {
    timed = timed && gpu_->timestamp_bits != 0;
    ++slot_->submissions;
    const std::uint32_t receipt = slot_->submissions;
    std::memset(slot_->staging.mapped.data(), 0, sizeof receipt);
    write_commands(record, timed, receipt);

    const auto start = std::chrono::steady_clock::now();
    submit_and_wait();
    const std::chrono::duration<double> on_host = std::chrono::steady_clock::now() - start;
    if (std::memcmp(slot_->staging.mapped.data(), &receipt, sizeof receipt) != 0) {
      throw JobEnded(Outcome::kDeviceLost, "silent loss: the driver reported success for commands that it did not run");
    }
    return {timed ? std::optional(timestamp_seconds()) : std::nullopt, on_host.count()};
  }

  void give_back() {
    const std::scoped_lock lock(gpu_->mutex);
    gpu_->idle_slots.push_back(std::move(slot_));
  }

 private:
  std::unique_ptr<SubmissionSlot> take_slot() {
    if (const std::scoped_lock lock(gpu_->mutex); !gpu_->idle_slots.empty()) {
      auto idle = std::move(gpu_->idle_slots.back());
      gpu_->idle_slots.pop_back();
      return idle;
    }
    const vk::raii::Device& device = gpu_->device;
    auto slot = std::make_unique<SubmissionSlot>();
    slot->pool = device.createCommandPool({.queueFamilyIndex = gpu_->queue_family});
    slot->commands = std::move(device.allocateCommandBuffers({.commandPool = slot->pool, .commandBufferCount = 1})[0]);
    slot->fence = device.createFence({});
    return slot;
  }

  void write_commands(const std::function<void(const Commands&)>& record, bool timed, std::uint32_t receipt) {
    const vk::raii::CommandBuffer& buffer = slot_->commands;
    slot_->pool.reset();
    buffer.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
    if (timed) {
      if (!*slot_->timestamps) {
        slot_->timestamps = gpu_->device.createQueryPool({.queryType = vk::QueryType::eTimestamp, .queryCount = 2});
      }
      buffer.resetQueryPool(slot_->timestamps, 0, 2);
      buffer.writeTimestamp(Stage::eBottomOfPipe, slot_->timestamps, 0);
    }
    Commands::State state{gpu_, &buffer};
    record(Commands(state));
    if (timed) {
      buffer.writeTimestamp(Stage::eBottomOfPipe, slot_->timestamps, 1);
    }
    buffer.fillBuffer(slot_->staging.handle, 0, sizeof receipt, receipt);
    // Waiting for a fence makes nothing visible, to the host or to the next submission.
    const vk::MemoryBarrier everything{.srcAccessMask = Access::eMemoryWrite,
                                       .dstAccessMask = Access::eMemoryRead | Access::eMemoryWrite | Access::eHostRead};
    buffer.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands | Stage::eHost, {}, everything, {}, {});
    buffer.end();
  }

  // The supervisor, not a timeout, ends a wait that never returns: nothing in flight may be destroyed.
  void submit_and_wait() {
    gpu_->device.resetFences(*slot_->fence);
    {
      const std::scoped_lock lock(gpu_->mutex);
      gpu_->queue.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*slot_->commands}, slot_->fence);
    }
    try {
      while (gpu_->device.waitForFences(*slot_->fence, vk::True, UINT64_MAX) == vk::Result::eTimeout) {
      }
    } catch (const vk::SystemError&) {
      const std::scoped_lock lock(gpu_->mutex);
      vkQueueWaitIdle(*gpu_->queue);
      throw;
    }
  }

  double timestamp_seconds() const {
    const auto [status, ticks] = slot_->timestamps.getResults<std::uint64_t>(
        0, 2, 2 * sizeof(std::uint64_t), sizeof(std::uint64_t), vk::QueryResultFlagBits::e64);
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - gpu_->timestamp_bits);
    return status == vk::Result::eSuccess ? static_cast<double>((ticks[1] - ticks[0]) & mask) * gpu_->timestamp_seconds
                                          : 0;
  }

  Gpu::State* gpu_;
  std::unique_ptr<SubmissionSlot> slot_;
};

}  // namespace

void Commands::fill(const BufferView& target, std::uint32_t word) const {
  state_->buffer->fillBuffer(target.buffer->handle, target.offset, target.bytes, word);
}

void Commands::copy(const BufferView& source, const BufferView& target) const {
  state_->buffer->copyBuffer(source.buffer->handle, target.buffer->handle,
                             vk::BufferCopy{source.offset, target.offset, source.bytes});
}

void Commands::bind(const BoundDispatch& dispatch) const {
  if (state_->bound == &dispatch) {
    return;
  }
  const vk::raii::CommandBuffer& buffer = *state_->buffer;
  const std::optional<ForeignLayout>& foreign = dispatch.pipeline->foreign;
  const vk::PipelineLayout layout = foreign ? foreign->handle : state_->gpu->layout;
  state_->bound = &dispatch;
  state_->first_group = 0;
  buffer.bindPipeline(vk::PipelineBindPoint::eCompute, dispatch.pipeline->handle);
  if (!dispatch.sets.empty()) {
    buffer.bindDescriptorSets(vk::PipelineBindPoint::eCompute, layout, 0, dispatch.sets, {});
  }
  if (!foreign) {
    // All of them, since a shader may declare more than it is given.
    std::array<std::uint32_t, kPushConstantBytes / 4> constants{};
    for (std::size_t i = 0; i < dispatch.arguments.size(); ++i) {
      constants.at(i + 1) = dispatch.arguments[i];
    }
    buffer.pushConstants<std::uint32_t>(layout, vk::ShaderStageFlagBits::eCompute, 0, constants);
  } else if (!dispatch.arguments.empty()) {
    buffer.pushConstants<std::uint32_t>(layout, vk::ShaderStageFlagBits::eCompute, 0, dispatch.arguments);
  }
}

void Commands::dispatch_grid(const BoundDispatch& dispatch, const std::array<std::uint32_t, 3>& grid) const {
  bind(dispatch);
  state_->buffer->dispatch(grid[0], grid[1], grid[2]);
}

void Commands::dispatch(const BoundDispatch& dispatch, Interval groups) const {
  const vk::raii::CommandBuffer& buffer = *state_->buffer;
  const vk::PipelineLayout layout = state_->gpu->layout;
  bind(dispatch);
  if (const std::optional<ForeignLayout>& foreign = dispatch.pipeline->foreign) {
    dispatch_in_grid(buffer, foreign->shader->cut_grid.value(), groups);
    return;
  }
  for (const auto [done, count] : runs_of(groups.count, state_->gpu->most_groups)) {
    const auto first = static_cast<std::uint32_t>(groups.first + done);
    if (state_->first_group != first) {
      state_->first_group = first;
      buffer.pushConstants<std::uint32_t>(layout, vk::ShaderStageFlagBits::eCompute, 0, first);
    }
    buffer.dispatch(static_cast<std::uint32_t>(count), 1, 1);
  }
}

void Commands::barrier(bool with_transfers) const {
  vk::PipelineStageFlags stages = Stage::eComputeShader;
  vk::MemoryBarrier writes{.srcAccessMask = Access::eShaderWrite,
                           .dstAccessMask = Access::eShaderRead | Access::eShaderWrite};
  if (with_transfers) {
    stages |= Stage::eTransfer;
    writes.srcAccessMask |= Access::eTransferWrite;
    writes.dstAccessMask |= Access::eTransferRead | Access::eTransferWrite;
  }
  state_->buffer->pipelineBarrier(stages, stages, {}, writes, {}, {});
}

Clocks Gpu::clock(const std::function<void(const Commands&)>& record) const {
  Submitter submitter(*state_, 0);
  const Clocks clocks = submitter.run(record, true);
  submitter.give_back();
  return clocks;
}

double Gpu::submit(const std::function<void(const Commands&)>& record) const {
  const auto [device_s, host_s] = clock(record);
  // The two clocks may differ a little in rate.
  return device_s > 0 && device_s < 1.05 * host_s ? *device_s : host_s;
}

void Gpu::write(const BufferView& target, const std::function<void(std::span<std::byte>)>& produce) const {
  Submitter submitter(*state_, target.bytes);
  produce(submitter.mapped(target.bytes));
  submitter.run([&](const Commands& commands) { commands.copy(submitter.staging(target.bytes), target); }, false);
  submitter.give_back();
}

void Gpu::read(const BufferView& source, const std::function<void(std::span<const std::byte>)>& consume) const {
  Submitter submitter(*state_, source.bytes);
  submitter.run([&](const Commands& commands) { commands.copy(source, submitter.staging(source.bytes)); }, false);
  consume(submitter.mapped(source.bytes));
  submitter.give_back();
}

}  // namespace vkvet
