#include "compute/cases/derived/edited_cases.hpp"

#include <algorithm>
#include <set>

#include "compute/cases/case_judge.hpp"
#include "compute/kernels/common/plan.hpp"

namespace vkvet {
namespace {

using reference::WorkgroupId;
using reference::WorkgroupResult;
using Bytes = std::vector<std::byte>;

// Empty unless they all run to their end, and do nothing undefined.
std::vector<WorkgroupResult> follow(const ShaderCase& shader_case, std::span<const WorkgroupId> workgroups,
                                    const Capabilities& capabilities, Seconds time) {
  reference::Execution execution =
      execute(reference::Shader(shader_case.spirv), shader_case.dispatch, {.capabilities = capabilities}, workgroups,
              {.seconds = time.count(), .keeps_all_reads = true});
  return execution.fault() == nullptr ? std::move(execution.workgroups) : std::vector<WorkgroupResult>();
}

// A value that the driver fails to write then stands out.
void poison_outputs(std::span<const WorkgroupResult> workgroups, std::vector<Bytes>& buffers) {
  const auto poison = std::as_bytes(std::span(&kPoison, 1));
  for (const WorkgroupResult& workgroup : workgroups) {
    for (const reference::WrittenBytes& run : workgroup.writes) {
      for (std::uint64_t offset = run.offset; offset < run.offset + run.bytes.size(); ++offset) {
        buffers[run.buffer][offset] = poison[offset % poison.size()];
      }
    }
  }
}

void restore_inputs(const ShaderCase& original, std::span<const WorkgroupResult> workgroups,
                    std::vector<Bytes>& buffers) {
  for (const WorkgroupResult& workgroup : workgroups) {
    for (const reference::ByteRange& read : workgroup.reads) {
      std::ranges::copy(original.dispatch.buffers[read.buffer].bytes.subspan(read.first, read.end - read.first),
                        &buffers[read.buffer][read.first]);
    }
  }
}

// Zeros, as far as the workgroups reach. A small buffer stays whole, since it may hold a block of uniforms.
std::vector<Bytes> shortened_buffers(const reference::Dispatch& dispatch, std::span<const WorkgroupResult> workgroups) {
  constexpr std::uint64_t kGrain = 4096;
  std::vector<std::uint64_t> ends(dispatch.buffers.size(), 1);
  for (const reference::Binding& binding : dispatch.bindings) {
    ends[binding.buffer] = std::max(ends[binding.buffer], binding.offset + 1);
  }
  for (const WorkgroupResult& workgroup : workgroups) {
    for (const reference::ByteRange& read : workgroup.reads) {
      ends[read.buffer] = std::max(ends[read.buffer], read.end);
    }
    for (const reference::WrittenBytes& run : workgroup.writes) {
      ends[run.buffer] = std::max(ends[run.buffer], run.offset + run.bytes.size());
    }
  }
  std::vector<Bytes> buffers(ends.size());
  for (std::size_t index = 0; index < ends.size(); ++index) {
    buffers[index].resize(std::min<std::uint64_t>(round_up(ends[index], kGrain), dispatch.buffers[index].bytes.size()));
  }
  return buffers;
}

ShaderCase with_buffers(ShaderCase shader_case, std::vector<Bytes> buffers) {
  const auto kept = std::make_shared<std::vector<Bytes>>(std::move(buffers));
  shader_case.storage = {kept};
  shader_case.recorded_output.reset();
  for (std::size_t index = 0; index < kept->size(); ++index) {
    shader_case.dispatch.buffers[index].bytes = (*kept)[index];
  }
  for (reference::Binding& binding : shader_case.dispatch.bindings) {
    binding.bytes = std::min(binding.bytes, (*kept)[binding.buffer].size() - binding.offset);
  }
  return shader_case;
}

// The stride is a prime, so that each row of a matrix keeps other columns.
void thin_out(Bytes& buffer) {
  constexpr std::size_t kRunBytes = 256;
  constexpr std::size_t kRunsForEachKept = 31;
  for (std::size_t offset = 0; offset < buffer.size(); ++offset) {
    if (offset / kRunBytes % kRunsForEachKept != 0) {
      buffer[offset] = std::byte{0};
    }
  }
}

// The buffer of which the workgroup reads the most, among those that it does not write.
std::optional<std::size_t> largest_input(const WorkgroupResult& workgroup) {
  std::map<std::size_t, std::uint64_t> bytes_read;
  for (const reference::ByteRange& read : workgroup.reads) {
    bytes_read[read.buffer] += read.end - read.first;
  }
  for (const reference::WrittenBytes& run : workgroup.writes) {
    bytes_read.erase(run.buffer);
  }
  const auto largest = std::ranges::max_element(bytes_read, {}, [](const auto& entry) { return entry.second; });
  return largest != bytes_read.end() ? std::optional(largest->first) : std::nullopt;
}

}  // namespace

std::vector<ShaderCase> cut_down_cases(const ShaderCase& whole, const WorkgroupId& workgroup,
                                       const Capabilities& capabilities, Seconds time) {
  constexpr std::size_t kMostWorkgroups = 1 << 20;
  ShaderCase smaller = whole;
  smaller.dispatch.grid = {workgroup[0] + 1, workgroup[1] + 1, workgroup[2] + 1};
  if (reference::workgroup_count(smaller.dispatch.grid) > kMostWorkgroups) {
    return {};
  }
  const std::vector<WorkgroupId> ids = sample_workgroups(smaller.dispatch.grid, kMostWorkgroups, std::nullopt);
  const std::vector<WorkgroupResult> all = follow(smaller, ids, capabilities, time);
  if (all.empty()) {
    return {};
  }
  std::vector<ShaderCase> cuts;
  // The inputs of the last workgroup alone, and then those of all.
  for (const std::size_t with_inputs : std::set<std::size_t>{1, all.size()}) {
    std::vector<Bytes> buffers = shortened_buffers(whole.dispatch, all);
    poison_outputs(all, buffers);
    restore_inputs(whole, std::span(all).last(with_inputs), buffers);
    ShaderCase cut = with_buffers(smaller, std::move(buffers));
    if (!follow(cut, ids, capabilities, time).empty()) {
      cuts.push_back(std::move(cut));
    }
  }
  return cuts;
}

std::optional<ShaderCase> sharpened_case(const ShaderCase& whole, const WorkgroupId& workgroup,
                                         const Capabilities& capabilities, Seconds time) {
  const std::vector<WorkgroupResult> alone = follow(whole, {&workgroup, 1}, capabilities, time);
  if (alone.empty()) {
    return std::nullopt;
  }
  std::vector<Bytes> buffers;
  buffers.reserve(whole.dispatch.buffers.size());
  for (const reference::Buffer& buffer : whole.dispatch.buffers) {
    buffers.emplace_back(buffer.bytes.begin(), buffer.bytes.end());
  }
  poison_outputs(alone, buffers);
  restore_inputs(whole, alone, buffers);
  if (const std::optional<std::size_t> input = largest_input(alone.front())) {
    thin_out(buffers[*input]);
  }
  ShaderCase sharpened = with_buffers(whole, std::move(buffers));
  const bool is_sound = judge_case(sharpened, capabilities, time, workgroup).finding == reference::Finding::kAgrees;
  return is_sound ? std::optional(std::move(sharpened)) : std::nullopt;
}

}  // namespace vkvet
