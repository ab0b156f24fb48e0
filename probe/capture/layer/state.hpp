#pragma once

// What the capture layer remembers of a program's objects.

#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "probe/capture/layer/calls.hpp"
#include "probe/capture/layer/host_buffer.hpp"
#include "probe/capture/records.hpp"
#include "probe/capture/reflection.hpp"

namespace vkvet::capture {

struct Buffer {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize size = 0;
  VkDeviceMemory memory = VK_NULL_HANDLE;  // None for a sparse one.
  VkDeviceSize memory_offset = 0;
  VkDeviceAddress address = 0;  // Once the program has asked for it.
};

struct BufferDescriptor {
  std::weak_ptr<Buffer> buffer;
  VkDeviceSize offset = 0;
  VkDeviceSize range = 0;
};

struct SetLayout {
  struct Binding {
    std::uint32_t count = 0;
    std::optional<std::uint32_t> first_dynamic_offset;  // Among those of its set.
  };

  std::map<std::uint32_t, Binding> bindings;
  std::uint32_t dynamic_offsets = 0;
  bool may_change_after_binding = false;
};

struct DescriptorSet {
  std::shared_ptr<const SetLayout> layout;
  VkDescriptorPool pool = VK_NULL_HANDLE;                                      // None for pushed descriptors.
  std::map<std::uint32_t, std::map<std::uint32_t, BufferDescriptor>> buffers;  // By binding and array element.
};

struct UpdateTemplate {
  std::vector<VkDescriptorUpdateTemplateEntry> entries;
  bool is_for_compute = false;  // If it pushes descriptors.
};

struct Shader {
  std::string hash;
  std::string name;
  ShaderInterface interface;
};

// All the VkPipelines that have the same shader and constants.
struct Pipeline {
  std::uint32_t index = kUnknownPipeline;
  PipelineRecord record;
  ShaderInterface interface;
  std::set<std::vector<std::uint64_t>> recorded_shapes;
  std::set<std::vector<std::uint64_t>> left_out_shapes;
  std::uint64_t most_recorded_workgroups = 0;
};

// The buffers around one dispatch. It must live as long as a command buffer that copies into it can run.
struct Snapshot {
  std::unique_ptr<HostBuffer> buffer;
  SnapshotHeader::Stage seen = SnapshotHeader::Stage::kNotReached;
  SnapshotHeader::Stage saved = SnapshotHeader::Stage::kNotReached;

  // Saves it if it has finished, or has been running since the last call.
  void save_if_ready();
};

struct BoundSet {
  std::shared_ptr<DescriptorSet> set;
  std::vector<std::uint32_t> dynamic_offsets;
};

struct CommandBuffer {
  VkCommandPool pool = VK_NULL_HANDLE;
  bool is_secondary = false;
  Pipeline* pipeline = nullptr;
  std::map<std::uint32_t, BoundSet> sets;
  std::string push_constants;
  bool may_run_twice_at_once = false;
  bool is_conditional = false;  // Its dispatches may be skipped, while its copies are not.
  std::vector<std::shared_ptr<Snapshot>> snapshots;

  // Saves its snapshots, and forgets all but its pool and level.
  void reset();
};

struct DeviceState {
  std::filesystem::path folder;
  HostMemory host;
  Robustness robustness = Robustness::kNone;
  std::uint32_t per_pipeline = kDefaultPerPipeline;
  std::optional<MappedFile> status_file;
  std::unique_ptr<HostBuffer> trail;

  std::mutex compiling;  // Held while the driver compiles, so that a crash there has one suspect.
  std::mutex mutex;      // For all that follows.
  std::unordered_map<VkBuffer, std::shared_ptr<Buffer>> buffers;
  std::unordered_map<VkDescriptorSetLayout, std::shared_ptr<const SetLayout>> set_layouts;
  std::unordered_map<VkPipelineLayout, std::vector<std::shared_ptr<const SetLayout>>> pipeline_layouts;
  std::unordered_map<VkDescriptorSet, std::shared_ptr<DescriptorSet>> sets;
  std::unordered_map<VkDescriptorUpdateTemplate, UpdateTemplate> templates;
  std::unordered_map<VkShaderModule, Shader> shaders;
  std::map<std::string, Pipeline> distinct_pipelines;  // By their encoded record, without its name.
  std::unordered_map<VkPipeline, Pipeline*> pipelines;
  std::unordered_map<VkCommandBuffer, CommandBuffer> command_buffers;
  std::vector<std::weak_ptr<Snapshot>> snapshots;
  std::uint64_t dispatches = 0;
  std::uint64_t disk_bytes = 0;
  std::uint64_t extra_bytes = 0;  // The part of those that extra dispatches take.
  bool is_closed = false;

  PipelineStatus& status_of(std::uint32_t pipeline) const {
    return reinterpret_cast<PipelineStatus*>(status_file->bytes().data())[pipeline];
  }
};

// The state of a device, or of the device of a queue or command buffer.
std::shared_ptr<DeviceState> shared_state_of(const void* handle);

// The same, locked while this lives.
class LockedState {
 public:
  explicit LockedState(const void* handle) : state_(shared_state_of(handle)), lock_(state_->mutex) {}

  DeviceState* operator->() const { return state_.get(); }
  DeviceState& operator*() const { return *state_; }

 private:
  std::shared_ptr<DeviceState> state_;
  std::scoped_lock<std::mutex> lock_;
};

// Both ignore descriptors that are not of buffers.
void write_descriptors(const DeviceState& state, DescriptorSet& set, const VkWriteDescriptorSet& write);
void write_descriptors(const DeviceState& state, DescriptorSet& set, const UpdateTemplate& update, const void* data);

}  // namespace vkvet::capture
