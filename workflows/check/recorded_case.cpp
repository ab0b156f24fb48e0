#include "workflows/check/recorded_case.hpp"

#include <algorithm>
#include <cstring>

#include "base/os/mapped_file.hpp"
#include "quirks/layer/masking/masking.hpp"

namespace vkvet {

std::string name_of(const capture::PipelineRecord& pipeline) {
  constexpr std::size_t kHashDigits = 8;
  if (!pipeline.name.empty()) {
    return as_plain_name(pipeline.name);
  }
  return pipeline.entry_point != "main" ? as_plain_name(pipeline.entry_point)
                                        : "shader_" + pipeline.shader_hash.substr(0, kHashDigits);
}

std::vector<std::string> features_of(const ShaderCase& shader_case) {
  const std::set<std::string_view> features = layer::declared_features(shader_case.spirv);
  return {features.begin(), features.end()};
}

ShaderCase recorded_case(const capture::RecordedDevice& device, const capture::PipelineRecord& pipeline) {
  return {.name = name_of(pipeline),
          .spirv = device.read_shader(pipeline),
          .dispatch = {.entry_point = pipeline.entry_point,
                       .specialisation = pipeline.constants,
                       .required_subgroup_size = pipeline.required_subgroup_size,
                       .allows_varying_subgroup_size = pipeline.allows_varying_subgroup_size,
                       .requires_full_subgroups = pipeline.requires_full_subgroups,
                       .robustness = static_cast<reference::Robustness>(pipeline.robustness),
                       .grid = {}}};
}

std::optional<ShaderCase> recorded_case(const capture::RecordedDevice& device, const capture::DispatchRecord& record) {
  using Stage = capture::SnapshotHeader::Stage;
  const auto file = std::make_shared<MappedFile>(MappedFile::open(device.snapshot_file(record)));
  const std::span<const std::byte> snapshot = file->bytes();
  const auto lies_inside = [&](const capture::RegionRecord& region) {
    return std::max(region.before_at, region.after_at) + region.bytes <= snapshot.size();
  };
  capture::SnapshotHeader header;
  if (snapshot.size() < sizeof header || !std::ranges::all_of(record.regions, lies_inside)) {
    return std::nullopt;
  }
  std::memcpy(&header, snapshot.data(), sizeof header);
  if (header.stage == Stage::kNotReached || std::ranges::count(header.grid, 0) > 0) {
    return std::nullopt;
  }

  ShaderCase recorded = recorded_case(device, device.pipelines.at(record.pipeline).record);
  recorded.storage.push_back(file);
  reference::Dispatch& dispatch = recorded.dispatch;
  dispatch.grid = header.grid;
  const std::span<const std::byte> pushed = std::as_bytes(std::span(record.push_constants));
  dispatch.push_constants.assign(pushed.begin(), pushed.end());
  for (const capture::RegionRecord& region : record.regions) {
    dispatch.buffers.push_back(
        {.bytes = snapshot.subspan(region.before_at, region.bytes), .device_address = region.device_address});
  }
  for (const capture::BindingRecord& each : record.bindings) {
    dispatch.bindings.push_back({each.set, each.binding, each.array_element, each.region, each.offset, each.bytes});
  }
  if (header.stage == Stage::kFinished) {
    recorded.recorded_output.emplace();
    for (const capture::RegionRecord& region : record.regions) {
      recorded.recorded_output->push_back(snapshot.subspan(region.after_at, region.after_at != 0 ? region.bytes : 0));
    }
  }
  return recorded;
}

}  // namespace vkvet
