// The promises about command buffers and queues.

#include <algorithm>

#include "base/text/text.hpp"
#include "compute/vulkan/promises/checks.hpp"

namespace vkvet::promises {
namespace {

using Access = vk::AccessFlagBits;
using Stage = vk::PipelineStageFlagBits;

// A source with the pattern and a poisoned target, both of which the host can reach.
struct HostBuffers {
  explicit HostBuffers(const Gpu::State& gpu)
      : source(gpu.allocate(kBytes, MemoryUse::kStaging, false)),
        target(gpu.allocate(kBytes, MemoryUse::kStaging, false)) {
    write_pattern(source.mapped);
    write_poison(target.mapped);
  }

  Buffer source;
  Buffer target;
};

// A command buffer for a queue of this family, ready for recording.
struct Recording {
  Recording(const Gpu::State& gpu, std::uint32_t family)
      : pool(gpu.device.createCommandPool({.queueFamilyIndex = family})),
        commands(std::move(gpu.device.allocateCommandBuffers({.commandPool = pool, .commandBufferCount = 1})[0])) {
    commands.begin({.flags = vk::CommandBufferUsageFlagBits::eOneTimeSubmit});
  }

  void end_for_host() const {
    const vk::MemoryBarrier written{.srcAccessMask = Access::eMemoryWrite, .dstAccessMask = Access::eHostRead};
    commands.pipelineBarrier(Stage::eAllCommands, Stage::eHost, {}, written, {}, {});
    commands.end();
  }

  vk::raii::CommandPool pool;
  vk::raii::CommandBuffer commands;
};

// Nothing in flight may be destroyed, however a check ends. Declare it after all that the submissions use.
class WaitForDevice {
 public:
  explicit WaitForDevice(const Gpu::State& gpu) : device_(*gpu.device) {}
  WaitForDevice(const WaitForDevice&) = delete;
  WaitForDevice& operator=(const WaitForDevice&) = delete;
  ~WaitForDevice() { vkDeviceWaitIdle(device_); }

 private:
  VkDevice device_;
};

// A semaphore, with the value that is waited for or signalled if it is a timeline.
struct SemaphoreValue {
  vk::Semaphore semaphore;
  std::uint64_t value = 0;
};

// Either semaphore may be null.
void submit_between(const vk::raii::Queue& queue, const Recording& recording, SemaphoreValue wait,
                    SemaphoreValue signal) {
  const vk::PipelineStageFlags waiting_stages = Stage::eAllCommands;
  const vk::TimelineSemaphoreSubmitInfo values{.waitSemaphoreValueCount = 1,
                                               .pWaitSemaphoreValues = &wait.value,
                                               .signalSemaphoreValueCount = 1,
                                               .pSignalSemaphoreValues = &signal.value};
  queue.submit(vk::SubmitInfo{.pNext = signal.value != 0 ? &values : nullptr,
                              .waitSemaphoreCount = wait.semaphore ? 1U : 0U,
                              .pWaitSemaphores = &wait.semaphore,
                              .pWaitDstStageMask = &waiting_stages,
                              .commandBufferCount = 1,
                              .pCommandBuffers = &*recording.commands,
                              .signalSemaphoreCount = signal.semaphore ? 1U : 0U,
                              .pSignalSemaphores = &signal.semaphore});
}

// Passes a buffer from one queue family to another. Both queues record it: the giver last, and the taker first.
void hand_over(const Recording& recording, const Buffer& buffer, std::uint32_t giver, std::uint32_t taker) {
  const vk::BufferMemoryBarrier barrier{.srcAccessMask = Access::eMemoryWrite,
                                        .dstAccessMask = Access::eMemoryRead,
                                        .srcQueueFamilyIndex = giver,
                                        .dstQueueFamilyIndex = taker,
                                        .buffer = buffer.handle,
                                        .size = vk::WholeSize};
  recording.commands.pipelineBarrier(Stage::eAllCommands, Stage::eAllCommands, {}, {}, barrier, {});
}

std::string describe_transfer_queue(const Gpu::State& gpu) {
  if (gpu.transfer_family != gpu.queue_family) {
    return "of a family for transfers";
  }
  return *gpu.transfer_queue != *gpu.queue ? "of the compute family" : "none, so the compute queue stood in";
}

}  // namespace

void check_push_descriptors(const Gpu::State& gpu) {
  const auto set_layout = gpu.create_set_layout(2, vk::DescriptorSetLayoutCreateFlagBits::ePushDescriptorKHR);
  const auto layout = gpu.create_pipeline_layout(set_layout);
  const auto pipeline = gpu.create_pipeline(increment_program(kLanes), layout);
  const HostBuffers buffers(gpu);
  const Recording recording(gpu, gpu.queue_family);
  recording.commands.bindPipeline(vk::PipelineBindPoint::eCompute, pipeline);
  const std::array<std::uint32_t, kPushConstantBytes / 4> zeros{};
  recording.commands.pushConstants<std::uint32_t>(layout, vk::ShaderStageFlagBits::eCompute, 0, zeros);
  for (std::uint64_t offset = 0; offset < kBytes; offset += kGroupBytes) {
    const std::array<vk::DescriptorBufferInfo, 2> ranges{
        {{buffers.source.handle, offset, kGroupBytes}, {buffers.target.handle, offset, kGroupBytes}}};
    std::array<vk::WriteDescriptorSet, 2> writes;
    for (std::uint32_t binding = 0; binding < writes.size(); ++binding) {
      writes.at(binding) = vk::WriteDescriptorSet{.dstBinding = binding,
                                                  .descriptorCount = 1,
                                                  .descriptorType = vk::DescriptorType::eStorageBuffer,
                                                  .pBufferInfo = &ranges.at(binding)};
    }
    recording.commands.pushDescriptorSetKHR(vk::PipelineBindPoint::eCompute, layout, 0, writes);
    recording.commands.dispatch(1, 1, 1);
  }
  recording.end_for_host();
  const WaitForDevice wait(gpu);
  gpu.queue.submit(vk::SubmitInfo{.commandBufferCount = 1, .pCommandBuffers = &*recording.commands});
  gpu.queue.waitIdle();
  expect_pattern(buffers.target.mapped, 0, 1, "dispatches with pushed descriptors");
}

void check_timeline_semaphores(const Gpu::State& gpu) {
  // The values cross 32 bits.
  constexpr std::uint64_t kStart = (std::uint64_t{1} << 32) - 2;
  constexpr std::uint64_t kReleased = kStart + 1;
  constexpr std::uint64_t kHalfway = kStart + 2;
  constexpr std::uint64_t kDone = kStart + 5;
  constexpr std::uint64_t kGlanceNs = 2'000'000;
  const vk::SemaphoreTypeCreateInfo type{.semaphoreType = vk::SemaphoreType::eTimeline, .initialValue = kStart};
  const auto timeline = gpu.device.createSemaphore({.pNext = &type});
  const auto reaches = [&](std::uint64_t value, std::uint64_t timeout_ns) {
    const vk::SemaphoreWaitInfo info{.semaphoreCount = 1, .pSemaphores = &*timeline, .pValues = &value};
    return gpu.device.waitSemaphores(info, timeout_ns) == vk::Result::eSuccess;
  };
  const HostBuffers buffers(gpu);
  const Buffer between = gpu.allocate(kBytes, MemoryUse::kTensor, false);
  const Recording upload(gpu, gpu.queue_family);
  upload.commands.copyBuffer(buffers.source.handle, between.handle, vk::BufferCopy{.size = kBytes});
  upload.commands.end();
  const Recording download(gpu, gpu.queue_family);
  download.commands.copyBuffer(between.handle, buffers.target.handle, vk::BufferCopy{.size = kBytes});
  download.end_for_host();

  const WaitForDevice wait(gpu);
  submit_between(gpu.queue, upload, {timeline, kReleased}, {timeline, kHalfway});
  if (reaches(kHalfway, kGlanceNs)) {
    throw JobEnded(Outcome::kWrong, "a submission ran before the timeline value that it waits for was signalled");
  }
  gpu.device.signalSemaphore({.semaphore = timeline, .value = kReleased});
  submit_between(gpu.queue, download, {timeline, kHalfway}, {timeline, kDone});
  while (!reaches(kDone, UINT64_MAX)) {
  }
  if (const std::uint64_t value = timeline.getCounterValue(); value != kDone) {
    throw JobEnded(Outcome::kWrong, formatted("a timeline semaphore reads {} after {} was signalled", value, kDone));
  }
  expect_pattern(buffers.target.mapped, 0, 0, "copies that a timeline semaphore ordered");
}

void check_transfer_queue(const Gpu& gpu, const Gpu::State& state, Result& result) {
  result.traits["second queue"] = describe_transfer_queue(state);
  const HostBuffers buffers(state);
  const Buffer input = state.allocate(kBytes, MemoryUse::kTensor, false);
  const Buffer output = state.allocate(kBytes, MemoryUse::kTensor, false);
  const auto pipeline = gpu.compile(increment_program(kLanes));
  const std::array<BufferView, 2> views{{{&input, 0, kBytes}, {&output, 0, kBytes}}};
  const auto dispatch = gpu.bind(*pipeline, views, {});

  const Recording upload(state, state.transfer_family);
  upload.commands.copyBuffer(buffers.source.handle, input.handle, vk::BufferCopy{.size = kBytes});
  hand_over(upload, input, state.transfer_family, state.queue_family);
  upload.commands.end();

  const Recording compute(state, state.queue_family);
  hand_over(compute, input, state.transfer_family, state.queue_family);
  Commands::State recorder{.gpu = &state, .buffer = &compute.commands};
  Commands(recorder).dispatch(*dispatch, {0, kGroups});
  hand_over(compute, output, state.queue_family, state.transfer_family);
  compute.commands.end();

  const Recording download(state, state.transfer_family);
  hand_over(download, output, state.queue_family, state.transfer_family);
  download.commands.copyBuffer(output.handle, buffers.target.handle, vk::BufferCopy{.size = kBytes});
  download.end_for_host();

  const auto uploaded = state.device.createSemaphore({});
  const auto computed = state.device.createSemaphore({});
  const WaitForDevice wait(state);
  submit_between(state.transfer_queue, upload, {}, {uploaded});
  submit_between(state.queue, compute, {uploaded}, {computed});
  submit_between(state.transfer_queue, download, {computed}, {});
  state.transfer_queue.waitIdle();
  expect_pattern(buffers.target.mapped, 0, 1, "a dispatch between two copies on the transfer queue");
}

}  // namespace vkvet::promises
