#pragma once

// What the capture layer leaves on disk for one VkDevice. Each file is written before the driver sees what it
// describes, or is shared memory, so all of it survives a crash of the program.
//
//   FOLDER/shaders/HASH.spv
//   FOLDER/PROCESS-N/device          a Subject
//                    pipeline-N      a PipelineRecord
//                    status          a PipelineStatus for each pipeline
//                    trail           a word for each pipeline, which the device sets while it runs a dispatch of it
//                    dispatch-N      a DispatchRecord
//                    snapshot-N      a SnapshotHeader, and the buffers that the device copied around that dispatch

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/core/fields.hpp"
#include "base/core/strings.hpp"

namespace vkvet::capture {

inline constexpr const char* kCaptureLayer = "VK_LAYER_VKVET_capture";
inline constexpr const char* kFolderVariable = "VKVET_CAPTURE_FOLDER";
inline constexpr const char* kPerPipelineVariable = "VKVET_CAPTURE_PER_PIPELINE";

inline constexpr std::uint32_t kDefaultPerPipeline = 6;
inline constexpr std::uint64_t kMostSnapshotBytes = 512 << 20;
inline constexpr std::uint64_t kMostMemoryBytes = 1ULL << 30;  // For the snapshots that command buffers still refer to.
inline constexpr std::uint64_t kMostDiskBytes = 2ULL << 30;

// The first stands for all the pipelines that the layer cannot follow.
inline constexpr std::uint32_t kMostPipelines = 1 << 14;
inline constexpr std::uint32_t kUnknownPipeline = 0;

// Names a SPIR-V module.
inline std::string shader_hash(std::span<const std::uint32_t> spirv) {
  constexpr std::size_t kDigits = 16;
  constexpr int kHexadecimal = 16;
  return format_digits(checksum({reinterpret_cast<const char*>(spirv.data()), spirv.size_bytes()}), kDigits,
                       kHexadecimal);
}

// In the order of VkPipelineRobustnessBufferBehavior, less its first.
enum class Robustness { kNone, kBufferAccess, kBufferAccess2 };

struct PipelineRecord {
  std::string shader_hash;
  std::string name;  // Empty if the program gave it none.
  std::string entry_point;
  std::map<std::uint32_t, std::uint64_t> constants;
  std::uint32_t required_subgroup_size = 0;
  bool allows_varying_subgroup_size = false;
  bool requires_full_subgroups = false;
  Robustness robustness = Robustness::kNone;
};

// Why a dispatch that was wanted has no snapshot.
enum class LeftOut { kTooLarge, kOverCap, kUnsupported };
inline constexpr std::size_t kLeftOutReasons = 3;

struct PipelineStatus {
  enum class State : std::uint32_t { kUnused, kCompiling, kCompiled, kRefused };

  State state = State::kUnused;
  std::uint32_t dispatches = 0;  // As recorded into command buffers.
  std::array<std::uint32_t, kLeftOutReasons> left_out{};
};

// A range of device memory that the dispatch can reach. Bindings that overlap share one.
struct RegionRecord {
  std::uint64_t bytes = 0;
  std::uint64_t device_address = 0;
  std::uint64_t before_at = 0;  // Where its contents lie in the snapshot.
  std::uint64_t after_at = 0;   // 0 if the shader cannot write to it.
};

struct BindingRecord {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t array_element = 0;
  std::uint32_t region = 0;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct DispatchRecord {
  std::uint32_t pipeline = 0;
  std::uint64_t number = 0;  // Among all the dispatches of its device, from 1.
  std::string push_constants;
  std::vector<RegionRecord> regions;
  std::vector<BindingRecord> bindings;
  bool is_extra = false;         // It was recorded only because that is cheap, and is judged only if there is time.
  bool may_lack_memory = false;  // The shader has a binding whose buffer is not known.
};

// The device writes it.
struct SnapshotHeader {
  enum class Stage : std::uint32_t { kNotReached, kRunning, kFinished };

  Stage stage = Stage::kNotReached;
  std::array<std::uint32_t, 3> grid{};
};

}  // namespace vkvet::capture

namespace vkvet {

template <>
inline constexpr std::size_t kEnumeratorCount<capture::Robustness> = 3;

template <>
struct Fields<capture::PipelineRecord> {
  static void list(auto& pipeline, auto field) {
    field("shader_hash", pipeline.shader_hash);
    field("name", pipeline.name);
    field("entry_point", pipeline.entry_point);
    field("constants", pipeline.constants);
    field("required_subgroup_size", pipeline.required_subgroup_size);
    field("allows_varying_subgroup_size", pipeline.allows_varying_subgroup_size);
    field("requires_full_subgroups", pipeline.requires_full_subgroups);
    field("robustness", pipeline.robustness);
  }
};

template <>
struct Fields<capture::RegionRecord> {
  static void list(auto& region, auto field) {
    field("bytes", region.bytes);
    field("device_address", region.device_address);
    field("before_at", region.before_at);
    field("after_at", region.after_at);
  }
};

template <>
struct Fields<capture::BindingRecord> {
  static void list(auto& binding, auto field) {
    field("set", binding.set);
    field("binding", binding.binding);
    field("array_element", binding.array_element);
    field("region", binding.region);
    field("offset", binding.offset);
    field("bytes", binding.bytes);
  }
};

template <>
struct Fields<capture::DispatchRecord> {
  static void list(auto& dispatch, auto field) {
    field("pipeline", dispatch.pipeline);
    field("number", dispatch.number);
    field("push_constants", dispatch.push_constants);
    field("regions", dispatch.regions);
    field("bindings", dispatch.bindings);
    field("is_extra", dispatch.is_extra);
    field("may_lack_memory", dispatch.may_lack_memory);
  }
};

}  // namespace vkvet
