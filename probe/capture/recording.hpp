#pragma once

// Reads what the capture layer left behind.

#include <filesystem>

#include "probe/capture/records.hpp"
#include "quirks/matching/rule.hpp"

namespace vkvet::capture {

struct RecordedPipeline {
  PipelineRecord record;
  PipelineStatus status;
  bool was_running = false;  // A dispatch of it had started, and not finished, when the recording ended.
};

struct RecordedDevice {
  std::filesystem::path folder;
  Subject subject;
  std::map<std::uint32_t, RecordedPipeline> pipelines;  // By index, with kUnknownPipeline.
  std::vector<DispatchRecord> dispatches;               // Those that have a snapshot, in the program's order.
  std::filesystem::file_time_type read_at = std::filesystem::file_time_type::clock::now();

  // How long before `read_at` the program put it into a command buffer. It cannot have run for longer.
  std::chrono::duration<double> age_of(const DispatchRecord& dispatch) const;
  std::filesystem::path snapshot_file(const DispatchRecord& dispatch) const;
  std::vector<std::uint32_t> read_shader(const PipelineRecord& pipeline) const;
};

// The devices in the order of their creation.
std::vector<RecordedDevice> read_recording(const std::filesystem::path& folder);

}  // namespace vkvet::capture
