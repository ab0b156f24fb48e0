#pragma once

// What this folder's files share. Include it nowhere else: vulkan_raii.hpp is slow to compile.

#define VULKAN_HPP_ENABLE_DYNAMIC_LOADER_TOOL 0
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#include <mutex>
#include <vulkan/vulkan_raii.hpp>

#include "compute/vulkan/gpu.hpp"
#include "compute/vulkan/memory_choice.hpp"

namespace vkvet {

inline constexpr std::uint32_t kPushConstantBytes = 128;

struct Instance {
  Instance();

  vk::raii::Context context{vkGetInstanceProcAddr};
  vk::raii::Instance handle{nullptr};
  std::vector<vk::raii::PhysicalDevice> devices;
};

FoundDevice describe(const Instance& instance, std::uint32_t index);

struct Buffer {
  vk::raii::DeviceMemory memory{nullptr};
  vk::raii::Buffer handle{nullptr};
  vk::DeviceAddress address = 0;
  std::span<std::byte> mapped;
};

struct ForeignLayout {
  std::shared_ptr<const ForeignShader> shader;
  std::vector<vk::raii::DescriptorSetLayout> sets;
  vk::raii::PipelineLayout handle{nullptr};
};

struct Pipeline {
  std::optional<ForeignLayout> foreign;  // Our own shaders share the device's layout.
  vk::raii::Pipeline handle{nullptr};
  bool by_address = false;
  ShaderStatistics statistics;
};

struct BoundDispatch {
  const Pipeline* pipeline;
  vk::raii::DescriptorPool pool{nullptr};
  std::vector<vk::DescriptorSet> sets;
  std::vector<std::uint32_t> arguments;  // Of a foreign shader: all its push constants.
};

ForeignLayout create_foreign_layout(const vk::raii::Device& device, std::shared_ptr<const ForeignShader> shader);
// Fills in `bound`, which has its pipeline.
void bind_foreign(const vk::raii::Device& device, std::span<const BufferView> buffers, BoundDispatch& bound);
// Runs some of a grid's workgroups, counted with the first axis fastest. The pipeline must allow a base.
void dispatch_in_grid(const vk::raii::CommandBuffer& commands, const std::array<std::uint32_t, 3>& grid,
                      Interval groups);

// What one thread needs to submit.
struct SubmissionSlot {
  vk::raii::CommandPool pool{nullptr};
  vk::raii::CommandBuffer commands{nullptr};
  vk::raii::Fence fence{nullptr};
  vk::raii::QueryPool timestamps{nullptr};
  Buffer staging;  // The receipt, and then what is transferred.
  std::uint32_t submissions = 0;
};

struct Heap {
  std::uint64_t bytes = 0;
  std::uint64_t budget_bytes = 0;  // Its size where the driver tells no budget.
  std::uint64_t used_bytes = 0;
};

bool is_out_of_memory(vk::Result result);

struct Gpu::State {
  explicit State(std::uint32_t index, const std::optional<CaseFeatures>& for_cases = std::nullopt);

  Buffer create_unbacked(std::uint64_t bytes, bool addressable) const;
  void back(Buffer& buffer, std::uint32_t memory_type, bool addressable) const;
  Buffer allocate(std::uint64_t bytes, MemoryUse use, bool addressable) const;
  // Not mapped. Empty for a type that ordinary buffers cannot use, or that has no room.
  std::optional<Buffer> try_allocate(std::uint64_t bytes, std::uint32_t memory_type) const;
  std::vector<Heap> heaps() const;

  // For this many storage buffers.
  vk::raii::DescriptorSetLayout create_set_layout(std::uint32_t buffers,
                                                  vk::DescriptorSetLayoutCreateFlags flags) const;
  vk::raii::PipelineLayout create_pipeline_layout(vk::DescriptorSetLayout set) const;
  vk::raii::Pipeline create_pipeline(const Program& program, vk::PipelineLayout pipeline_layout) const;
  ShaderStatistics statistics_of(vk::Pipeline pipeline) const;

  Instance instance;
  FoundDevice found;
  vk::raii::PhysicalDevice physical;
  std::uint32_t queue_family = 0;
  std::uint32_t transfer_family = 0;
  std::uint32_t timestamp_bits = 0;
  double timestamp_seconds = 0;
  vk::raii::Device device{nullptr};
  vk::raii::Queue queue{nullptr};
  vk::raii::Queue transfer_queue{nullptr};  // Only its check uses it. The same as `queue` on a device with no other.
  vk::raii::DescriptorSetLayout set_layout{nullptr};
  vk::raii::PipelineLayout layout{nullptr};
  std::uint32_t bindings = 0;
  std::uint32_t most_groups = 0;
  bool has_statistics = false;
  bool has_uniform_buffers = false;  // Our own shaders use none.

  std::mutex mutex;  // For the queue and what follows.
  std::vector<std::unique_ptr<SubmissionSlot>> idle_slots;
};

struct Commands::State {
  const Gpu::State* gpu;
  const vk::raii::CommandBuffer* buffer;
  const BoundDispatch* bound = nullptr;
  std::uint32_t first_group = 0;  // As last pushed.
};

}  // namespace vkvet
