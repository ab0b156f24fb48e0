// Makes calls fail as the script says.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <iostream>
#include <mutex>
#include <set>
#include <span>
#include <thread>

#include "tests/fault_layer/script.hpp"

namespace vkvet::layer {
namespace {

using Json = nlohmann::json;

struct Shader {
  std::set<std::uint32_t> capabilities;
  std::vector<std::uint32_t> constants;
  bool dropped = false;
};

struct Recording {
  Shader shader;
  std::array<std::uint32_t, 64> words{};
  double us = 0;
  VkQueryPool timestamps = VK_NULL_HANDLE;
};

// What the layer knows of each object of a kind. Vulkan has the application guard each one's use.
template <class T>
T& record_of(const void* handle) {
  static std::mutex mutex;
  static std::map<const void*, T> records;
  const std::scoped_lock lock(mutex);
  return records[handle];
}

std::atomic<bool> lost;
std::atomic<bool> lost_silently;
std::atomic<bool> has_stalled;
std::atomic<VkDevice> newest_device;

bool fits(const Json& fault, const Recording& context) {
  if (fault.contains("capability") && !context.shader.capabilities.contains(fault.at("capability"))) {
    return false;
  }
  if (fault.contains("constants") && Json(context.shader.constants) != fault.at("constants")) {
    return false;
  }
  for (const Json& range : fault.value("words", Json::array())) {
    if (const std::uint32_t word = context.words.at(range.at(0)); word < range.at(1) || word > range.at(2)) {
      return false;
    }
  }
  const std::uint64_t number = fault.contains("log") ? append_to_log(fault.at("log"), getpid()) : 1;
  return number == fault.value("nth", number) && number >= fault.value("from", 1U) &&
         number % fault.value("every", 1U) == 0;
}

// What a fault does to the process, and to later calls.
void carry_out(const Json& fault) {
  const std::string action = fault.value("do", "");
  lost = lost || action == "lose";
  lost_silently = lost_silently || action == "lose_silently";
  if (action == "segfault") {
    std::raise(SIGSEGV);
  } else if (action == "signal") {
    std::raise(fault.at("signal"));
  } else if (action == "abort") {
    std::cerr << fault.value("say", "simulated assertion failed") << '\n';
    std::abort();
  } else if (action == "exit") {
    _exit(0);
  }
  if (action == "leave_child" && fork() == 0) {
    append_to_log(fault.at("log"), getpid());
    std::this_thread::sleep_for(std::chrono::minutes(2));
    _exit(0);
  }
  while (action == "hang" || action == "leave_child") {
    pause();
  }
  for (std::atomic<std::uint64_t> turns; action == "spin";) {
    ++turns;
  }
  while (action == "flood") {
    std::cerr << std::string(1 << 16, '!');
  }
}

// The fault that struck this call, or an empty object.
const Json& strike(std::string_view function, const Recording& context = {}) {
  static const Json kFaults = script().value("faults", Json::array());
  static const Json kNone = Json::object();
  const auto fault = std::ranges::find_if(
      kFaults, [&](const Json& candidate) { return candidate.at("at") == function && fits(candidate, context); });
  carry_out(fault == kFaults.end() ? kNone : *fault);
  return fault == kFaults.end() ? kNone : *fault;
}

VkResult result_of(const Json& fault) {
  static const std::map<std::string, VkResult> kResults{
      {"lose", VK_ERROR_DEVICE_LOST}, {"out_of_memory", VK_ERROR_OUT_OF_DEVICE_MEMORY}, {"error", VK_ERROR_UNKNOWN}};
  const auto found = kResults.find(fault.value("do", ""));
  return found == kResults.end() ? VK_SUCCESS : found->second;
}

// For the calls that report a lost device.
VkResult status_at(std::string_view function) {
  const VkResult result = result_of(strike(function));
  return lost ? VK_ERROR_DEVICE_LOST : result;
}

// A hook that only gives faults their chance. No two functions that use it may have the same signature.
template <class Function>
struct Plain;

template <class... Arguments>
struct Plain<VkResult (*)(VkDevice, Arguments...)> {
  static Hook hook(const char* name) {
    static const char* const kName = name;
    return {name, +[](VkDevice device, Arguments... arguments) {
              const VkResult result = result_of(strike(kName));
              return result != VK_SUCCESS
                         ? result
                         : next<VkResult (*)(VkDevice, Arguments...)>(device, kName)(device, arguments...);
            }};
  }
};

VkResult on_create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                            VkInstance* instance) {
  const VkResult result = result_of(strike("vkCreateInstance"));
  return result != VK_SUCCESS ? result : create_instance(info, allocator, instance);
}

VkResult on_create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                          const VkAllocationCallbacks* allocator, VkDevice* device) {
  if (const VkResult result = result_of(strike("vkCreateDevice")); result != VK_SUCCESS) {
    return result;
  }
  const VkResult result = create_device(physical, info, allocator, device);
  newest_device = result == VK_SUCCESS ? *device : VK_NULL_HANDLE;
  return result;
}

void on_destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
  strike("vkDestroyDevice");
  destroy_device(device, allocator);
}

// Maps the same `period` bytes again and again. Never unmapped: tests make few.
void* wrapping_memory(std::uint64_t bytes, std::uint64_t period) {
  const std::uint64_t copies = (bytes + period - 1) / period;
  auto* start = static_cast<std::byte*>(mmap(nullptr, copies * period, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  const int pages = memfd_create("wrapping", MFD_CLOEXEC);
  bool mapped = start != MAP_FAILED && ftruncate(pages, static_cast<off_t>(period)) == 0;
  for (std::uint64_t copy = 0; mapped && copy < copies; ++copy) {
    mapped =
        mmap(start + copy * period, period, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, pages, 0) != MAP_FAILED;
  }
  close(pages);
  return mapped ? start : nullptr;
}

VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo* info, const VkAllocationCallbacks* allocator,
                         VkDeviceMemory* memory) {
  if (const VkResult result = result_of(strike("vkAllocateMemory")); result != VK_SUCCESS) {
    return result;
  }
  VkMemoryAllocateInfo changed = *info;
  VkImportMemoryHostPointerInfoEXT import{.sType = VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT,
                                          .pNext = info->pNext,
                                          .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT};
  if (const std::uint64_t period = script().value("wrap_bytes", UINT64_MAX); info->allocationSize > period) {
    import.pHostPointer = wrapping_memory(info->allocationSize, period);
    changed.pNext = &import;
  }
  return next<PFN_vkAllocateMemory>(device, "vkAllocateMemory")(device, &changed, allocator, memory);
}

VkResult create_module(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* allocator,
                       VkShaderModule* module) {
  if (const VkResult result = result_of(strike("vkCreateShaderModule")); result != VK_SUCCESS) {
    return result;
  }
  // Capabilities follow SPIR-V's header of five words, as instructions of two.
  constexpr std::uint32_t kOpCapability = 2 << 16 | 17;
  Shader shader;
  for (const std::uint32_t* word = info->pCode + 5; *word == kOpCapability; word += 2) {
    shader.capabilities.insert(word[1]);
  }
  const VkResult result =
      next<PFN_vkCreateShaderModule>(device, "vkCreateShaderModule")(device, info, allocator, module);
  record_of<Shader>(*module) = shader;
  return result;
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                          const VkComputePipelineCreateInfo* infos, const VkAllocationCallbacks* allocator,
                          VkPipeline* pipelines) {
  Shader shader = record_of<Shader>(infos->stage.module);
  if (const VkSpecializationInfo* constants = infos->stage.pSpecializationInfo) {
    const std::span values(static_cast<const std::uint32_t*>(constants->pData), constants->mapEntryCount);
    shader.constants.assign(values.begin(), values.end());
  }
  const Recording context{shader};
  const Json& fault = strike("vkCreateComputePipelines", context);
  std::ranges::fill(std::span(pipelines, count), VkPipeline{});
  if (result_of(fault) != VK_SUCCESS) {
    return result_of(fault);
  }
  const VkResult result = next<PFN_vkCreateComputePipelines>(device, "vkCreateComputePipelines")(
      device, cache, count, infos, allocator, pipelines);
  shader.dropped = fault.value("do", "") == "drop";
  record_of<Shader>(*pipelines) = shader;
  return result;
}

VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  record_of<Recording>(commands) = {};
  return next<PFN_vkBeginCommandBuffer>(commands, "vkBeginCommandBuffer")(commands, info);
}

void bind_pipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  record_of<Recording>(commands).shader = record_of<Shader>(pipeline);
  next<PFN_vkCmdBindPipeline>(commands, "vkCmdBindPipeline")(commands, point, pipeline);
}

void push_constants(VkCommandBuffer commands, VkPipelineLayout layout, VkShaderStageFlags stages, std::uint32_t offset,
                    std::uint32_t size, const void* values) {
  std::memcpy(&record_of<Recording>(commands).words.at(offset / 4), values, size);
  next<PFN_vkCmdPushConstants>(commands, "vkCmdPushConstants")(commands, layout, stages, offset, size, values);
}

// Leaves the queue waiting for an event that nobody sets.
void stall(VkCommandBuffer commands) {
  const VkEventCreateInfo info{.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
  VkEvent never = VK_NULL_HANDLE;
  next<PFN_vkCreateEvent>(commands, "vkCreateEvent")(newest_device, &info, nullptr, &never);
  next<PFN_vkCmdWaitEvents>(commands, "vkCmdWaitEvents")(commands, 1, &never, VK_PIPELINE_STAGE_HOST_BIT,
                                                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr, 0, nullptr, 0,
                                                         nullptr);
  has_stalled = true;
}

VkResult wait_for_queue(VkQueue queue) {
  constexpr std::chrono::seconds kWatchdog{2};
  if (has_stalled) {
    std::this_thread::sleep_for(kWatchdog);
  }
  const VkResult result = status_at("vkQueueWaitIdle");
  return result != VK_SUCCESS ? result : next<PFN_vkQueueWaitIdle>(queue, "vkQueueWaitIdle")(queue);
}

bool reaches_driver(std::string_view function, VkCommandBuffer commands, double groups) {
  auto& recording = record_of<Recording>(commands);
  const Json& fault = strike(function, recording);
  recording.us += fault.value("us", 0.0) + fault.value("us_per_group", 0.0) * groups;
  if (fault.value("do", "") == "stall") {
    stall(commands);
  }
  return !recording.shader.dropped && fault.value("do", "") != "drop";
}

void dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  if (reaches_driver("vkCmdDispatch", commands, 1.0 * x * y * z)) {
    next<PFN_vkCmdDispatch>(commands, "vkCmdDispatch")(commands, x, y, z);
  }
}

void dispatch_base(VkCommandBuffer commands, std::uint32_t base_x, std::uint32_t base_y, std::uint32_t base_z,
                   std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  if (reaches_driver("vkCmdDispatchBase", commands, 1.0 * x * y * z)) {
    next<PFN_vkCmdDispatchBase>(commands, "vkCmdDispatchBase")(commands, base_x, base_y, base_z, x, y, z);
  }
}

void write_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage, VkQueryPool pool, std::uint32_t query) {
  record_of<Recording>(commands).timestamps = pool;
  next<PFN_vkCmdWriteTimestamp>(commands, "vkCmdWriteTimestamp")(commands, stage, pool, query);
}

// The worker submits one command buffer at a time.
VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submits, VkFence fence) {
  if (const VkResult result = status_at("vkQueueSubmit"); result != VK_SUCCESS) {
    return result;
  }
  // ggml also submits no commands at all, to signal a fence.
  const bool has_commands = count > 0 && submits->commandBufferCount > 0;
  const Recording recording = has_commands ? record_of<Recording>(*submits->pCommandBuffers) : Recording();
  if (recording.timestamps != VK_NULL_HANDLE) {
    record_of<double>(recording.timestamps) = recording.us;
  }
  if (script().contains("submissions_log")) {
    append_to_log(script().at("submissions_log"), static_cast<std::uint64_t>(recording.us));
  }
  std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(recording.us));
  return next<PFN_vkQueueSubmit>(queue, "vkQueueSubmit")(queue, lost_silently ? 0 : count, submits, fence);
}

VkResult wait_for_fences(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t timeout) {
  // Lavapipe is not really lost, so its work must end before the worker frees anything.
  const VkResult waited = next<PFN_vkWaitForFences>(device, "vkWaitForFences")(device, count, fences, all, timeout);
  const VkResult injected = status_at("vkWaitForFences");
  return injected != VK_SUCCESS ? injected : waited;
}

// The worker reads a pair of 64-bit timestamps, which lavapipe counts in nanoseconds.
VkResult get_timestamps(VkDevice device, VkQueryPool pool, std::uint32_t first, std::uint32_t count, std::size_t bytes,
                        void* data, VkDeviceSize stride, VkQueryResultFlags flags) {
  if (const VkResult result = status_at("vkGetQueryPoolResults"); result != VK_SUCCESS) {
    return result;
  }
  const VkResult result = next<PFN_vkGetQueryPoolResults>(device, "vkGetQueryPoolResults")(device, pool, first, count,
                                                                                           bytes, data, stride, flags);
  const std::span ticks(static_cast<std::uint64_t*>(data), count);
  if (const double us = record_of<double>(pool); us > 0) {
    ticks.back() = ticks.front() + static_cast<std::uint64_t>(us * 1000);
  }
  const std::string kind = script().value("timestamps", "");
  if (kind == "zero") {
    ticks.back() = 0;
  } else if (kind == "backwards") {
    std::ranges::reverse(ticks);
  } else if (kind == "wrap") {
    ticks.back() -= ticks.front() + 1;
    ticks.front() = (std::uint64_t{1} << 36) - 1;
  }
  return result;
}

}  // namespace

Hooks hooks() {
  Hooks all{disguise_hooks(),
            {{"vkDestroyDevice", on_destroy_device},
             {"vkAllocateMemory", allocate_memory},
             {"vkCreateShaderModule", create_module},
             {"vkCreateComputePipelines", create_pipelines},
             {"vkBeginCommandBuffer", begin_commands},
             {"vkCmdBindPipeline", bind_pipeline},
             {"vkCmdPushConstants", push_constants},
             {"vkCmdDispatch", dispatch},
             {"vkCmdDispatchBase", dispatch_base},
             {"vkCmdWriteTimestamp", write_timestamp},
             {"vkQueueSubmit", submit},
             {"vkQueueWaitIdle", wait_for_queue},
             {"vkWaitForFences", wait_for_fences},
             {"vkGetQueryPoolResults", get_timestamps},
             Plain<PFN_vkCreateBuffer>::hook("vkCreateBuffer"),
             Plain<PFN_vkBindBufferMemory>::hook("vkBindBufferMemory"),
             Plain<PFN_vkMapMemory>::hook("vkMapMemory"),
             Plain<PFN_vkCreateCommandPool>::hook("vkCreateCommandPool"),
             Plain<PFN_vkAllocateCommandBuffers>::hook("vkAllocateCommandBuffers"),
             Plain<PFN_vkCreateFence>::hook("vkCreateFence"),
             Plain<PFN_vkCreateQueryPool>::hook("vkCreateQueryPool"),
             Plain<PFN_vkCreateDescriptorPool>::hook("vkCreateDescriptorPool"),
             Plain<PFN_vkAllocateDescriptorSets>::hook("vkAllocateDescriptorSets")}};
  all.instance.insert(all.instance.end(),
                      {{"vkCreateInstance", on_create_instance}, {"vkCreateDevice", on_create_device}});
  all.device_calls = {"vkCmdWaitEvents", "vkCreateEvent"};
  break_promise(all);
  return all;
}

}  // namespace vkvet::layer
