#include "probe/capture/recording.hpp"

#include <algorithm>

#include "base/core/codec.hpp"
#include "base/os/files.hpp"
#include "quirks/matching/fields.hpp"

namespace vkvet::capture {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostRecordBytes = 64 << 20;

// A file that is an array. One that is missing has no items.
template <class Item>
std::vector<Item> read_array(const fs::path& file) {
  const std::string bytes = fs::exists(file) ? read_file(file, kMostRecordBytes) : "";
  std::vector<Item> items(bytes.size() / sizeof(Item));
  std::ranges::copy(std::as_bytes(std::span(bytes)).first(items.size() * sizeof(Item)),
                    std::as_writable_bytes(std::span(items)).begin());
  return items;
}

template <class Record>
Record read_record(const fs::path& file) {
  return decode<Record>(read_file(file, kMostRecordBytes));
}

RecordedDevice read_device(const fs::path& folder) {
  RecordedDevice device{.folder = folder, .subject = read_record<Subject>(folder / "device")};
  auto statuses = read_array<PipelineStatus>(folder / "status");
  auto trail = read_array<std::uint32_t>(folder / "trail");
  statuses.resize(kMostPipelines);
  trail.resize(kMostPipelines);
  device.pipelines[kUnknownPipeline] = {.status = statuses[kUnknownPipeline],
                                        .was_running = trail[kUnknownPipeline] != 0};
  for (std::uint32_t index = kUnknownPipeline + 1; index < kMostPipelines; ++index) {
    const fs::path file = folder / ("pipeline-" + std::to_string(index));
    if (statuses[index].state != PipelineStatus::State::kUnused && fs::exists(file)) {
      device.pipelines[index] = {read_record<PipelineRecord>(file), statuses[index], trail[index] != 0};
    }
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string().starts_with("dispatch-")) {
      auto dispatch = read_record<DispatchRecord>(entry.path());
      if (device.pipelines.contains(dispatch.pipeline) && fs::exists(device.snapshot_file(dispatch))) {
        device.dispatches.push_back(std::move(dispatch));
      }
    }
  }
  std::ranges::sort(device.dispatches, {}, &DispatchRecord::number);
  return device;
}

}  // namespace

std::chrono::duration<double> RecordedDevice::age_of(const DispatchRecord& dispatch) const {
  return read_at - fs::last_write_time(folder / ("dispatch-" + std::to_string(dispatch.number)));
}

fs::path RecordedDevice::snapshot_file(const DispatchRecord& dispatch) const {
  return folder / ("snapshot-" + std::to_string(dispatch.number));
}

std::vector<std::uint32_t> RecordedDevice::read_shader(const PipelineRecord& pipeline) const {
  return read_array<std::uint32_t>(folder.parent_path() / "shaders" / (pipeline.shader_hash + ".spv"));
}

std::vector<RecordedDevice> read_recording(const fs::path& folder) {
  std::vector<RecordedDevice> devices;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.is_directory() && fs::exists(entry.path() / "device")) {
      devices.push_back(read_device(entry.path()));
    }
  }
  std::ranges::sort(devices, {},
                    [](const RecordedDevice& device) { return fs::last_write_time(device.folder / "device"); });
  return devices;
}

}  // namespace vkvet::capture
