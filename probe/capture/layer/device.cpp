// VK_LAYER_VKVET_capture: its devices, and the thread that saves what a GPU has copied.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "base/core/codec.hpp"
#include "base/core/strings.hpp"
#include "base/os/host/environment.hpp"
#include "base/os/this_process.hpp"
#include "probe/capture/layer/state.hpp"
#include "quirks/layer/subject.hpp"
#include "quirks/matching/fields.hpp"

namespace vkvet::capture {
namespace fs = std::filesystem;
namespace {

constexpr std::chrono::milliseconds kSavingInterval{20};

struct Devices {
  const int process = process_id();
  std::mutex mutex;
  std::map<const void*, std::shared_ptr<DeviceState>> states;
};

// Never destroyed, since programs call Vulkan from their own static destructors.
Devices& devices() {
  static Devices& all = *new Devices;
  return all;
}

// The caller holds the state's lock.
void save_all(DeviceState& state) {
  if (state.is_closed) {
    return;
  }
  state.trail->save();
  std::erase_if(state.snapshots, [](const std::weak_ptr<Snapshot>& snapshot) { return snapshot.expired(); });
  for (const std::weak_ptr<Snapshot>& snapshot : state.snapshots) {
    snapshot.lock()->save_if_ready();
  }
}

void keep_saving(const std::shared_ptr<DeviceState>& state) {
  while (true) {
    std::this_thread::sleep_for(kSavingInterval);
    const std::scoped_lock lock(state->mutex);
    if (state->is_closed) {
      return;
    }
    save_all(*state);
  }
}

// Many programs end without destroying their devices. A forked child does not have their memory.
void close_all_at_exit() {
  if (process_id() != devices().process) {
    return;
  }
  const std::scoped_lock all_lock(devices().mutex);
  for (const auto& [key, state] : devices().states) {
    const std::scoped_lock lock(state->mutex);
    save_all(*state);
    state->is_closed = true;
  }
}

// Process ids repeat, in containers and over a long run.
fs::path make_device_folder(const fs::path& parent) {
  for (int number = 0;; ++number) {
    fs::path folder = parent / concat(std::to_string(process_id()), "-", std::to_string(number));
    if (fs::create_directory(folder)) {
      return folder;
    }
  }
}

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    std::error_code gone;
    const std::uintmax_t bytes = entry.file_size(gone);
    total += gone ? 0 : bytes;
  }
  return total;
}

Robustness robustness_of(const VkDeviceCreateInfo& info) {
  const auto* second = find_in_chain<VkPhysicalDeviceRobustness2FeaturesEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT);
  if (second != nullptr && second->robustBufferAccess2) {
    return Robustness::kBufferAccess2;
  }
  const auto* chained =
      find_in_chain<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  const VkPhysicalDeviceFeatures* features = chained != nullptr ? &chained->features : info.pEnabledFeatures;
  return features != nullptr && features->robustBufferAccess ? Robustness::kBufferAccess : Robustness::kNone;
}

bool has_extension(VkPhysicalDevice physical, std::string_view name) {
  const auto list = VKVET_NEXT(physical, vkEnumerateDeviceExtensionProperties);
  std::uint32_t count = 0;
  list(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  list(physical, nullptr, &count, extensions.data());
  return std::ranges::any_of(extensions, [&](const VkExtensionProperties& each) { return each.extensionName == name; });
}

// The reference needs the default subgroup size too.
Subject subject_with_subgroup_size(VkPhysicalDevice physical) {
  VkPhysicalDeviceSubgroupProperties subgroup{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroup};
  VKVET_NEXT(physical, vkGetPhysicalDeviceProperties2)(physical, &properties);
  Subject subject = layer::subject_of(physical);
  subject.capabilities.limits["subgroupSize"] = subgroup.subgroupSize;
  return subject;
}

void open_files(DeviceState& state, const Subject& subject) {
  const fs::path parent = environment_variable(kFolderVariable).value_or("");
  state.folder = make_device_folder(parent);
  fs::create_directory(parent / "shaders");
  state.disk_bytes = bytes_in(parent);
  state.status_file.emplace(MappedFile::create(state.folder / "status", kMostPipelines * sizeof(PipelineStatus)));
  state.trail = HostBuffer::create(state.host, state.folder / "trail", kMostPipelines * sizeof(std::uint32_t));
  if (!state.trail) {
    throw std::runtime_error("the device has no memory that the host can read");
  }
  write_record(state.folder / "device", encode(subject));
}

void start_following(const std::shared_ptr<DeviceState>& state) {
  static const int kRegistered [[maybe_unused]] = std::atexit(close_all_at_exit);
  const std::scoped_lock lock(devices().mutex);
  devices().states[layer::dispatch_key(state->host.device)] = state;
  if (!state->host.imports_files) {
    std::thread(keep_saving, state).detach();
  }
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) noexcept {
  constexpr std::string_view kImport = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
  const Subject subject = subject_with_subgroup_size(physical);
  auto state = std::make_shared<DeviceState>();
  state->robustness = robustness_of(*info);
  state->host.imports_files = subject.device.type == "cpu" && has_extension(physical, kImport);
  VKVET_NEXT(physical, vkGetPhysicalDeviceMemoryProperties)(physical, &state->host.types);
  if (const auto count = environment_variable(kPerPipelineVariable)) {
    state->per_pipeline = std::strtoul(count->c_str(), nullptr, 10);
  }

  std::vector<const char*> extensions(info->ppEnabledExtensionNames,
                                      info->ppEnabledExtensionNames + info->enabledExtensionCount);
  if (state->host.imports_files && std::ranges::count(extensions, kImport) == 0) {
    extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  }
  VkDeviceCreateInfo extended = *info;
  extended.enabledExtensionCount = extensions.size();
  extended.ppEnabledExtensionNames = extensions.data();
  if (const VkResult result = layer::create_device(physical, &extended, allocator, device); result != VK_SUCCESS) {
    return result;
  }
  state->host.device = *device;
  try {
    open_files(*state, subject);
  } catch (const std::exception& error) {
    // Going on unrecorded would look like a program that makes no dispatch.
    std::fprintf(stderr, "vkvet: cannot record the program: %s\n", error.what());
    layer::destroy_device(*device, allocator);
    return VK_ERROR_INITIALIZATION_FAILED;
  }
  start_following(state);
  return VK_SUCCESS;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) noexcept {
  {
    const LockedState state(device);
    save_all(*state);
    state->is_closed = true;
    state->command_buffers.clear();
    state->trail.reset();
  }
  {
    const std::scoped_lock lock(devices().mutex);
    devices().states.erase(layer::dispatch_key(device));
  }
  layer::destroy_device(device, allocator);
}

}  // namespace

std::shared_ptr<DeviceState> shared_state_of(const void* handle) {
  const std::scoped_lock lock(devices().mutex);
  return devices().states.at(layer::dispatch_key(handle));
}

}  // namespace vkvet::capture

vkvet::layer::Hooks vkvet::layer::hooks() {
  Hooks all{.instance = {{"vkCreateDevice", capture::create_device}, capture::naming_hook()},
            .device = {{"vkDestroyDevice", capture::destroy_device}, capture::naming_hook()},
            .instance_calls = {"vkEnumerateDeviceExtensionProperties", "vkGetPhysicalDeviceFeatures2",
                               "vkGetPhysicalDeviceMemoryProperties", "vkGetPhysicalDeviceProperties",
                               "vkGetPhysicalDeviceProperties2"},
            .device_calls = {"vkAllocateMemory", "vkCmdCopyBuffer", "vkCmdFillBuffer", "vkCmdPipelineBarrier",
                             "vkCmdUpdateBuffer", "vkFreeMemory", "vkGetBufferMemoryRequirements", "vkMapMemory"}};
  for (const auto part : {capture::buffer_hooks, capture::descriptor_hooks, capture::pipeline_hooks,
                          capture::command_buffer_hooks, capture::binding_hooks, capture::dispatch_hooks}) {
    std::ranges::copy(part(), std::back_inserter(all.device));
  }
  return all;
}
