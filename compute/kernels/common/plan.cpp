#include "compute/kernels/common/plan.hpp"

#include <algorithm>
#include <set>

#include "base/core/embedded.hpp"
#include "base/text/text.hpp"

namespace vkvet {

const EmbeddedFiles& embedded_shaders();

namespace {

// Compares needs with limits, and keeps the first that is exceeded. A limit that a report omits forbids nothing.
class Limits {
 public:
  explicit Limits(const Capabilities& capabilities) : capabilities_(&capabilities) {}

  void need(std::string_view name, std::uint64_t amount, std::string_view unit) {
    const auto limit = capabilities_->limit(name);
    if (!exceeded_ && limit && amount > *limit) {
      exceeded_ = formatted("needs {} {}, and {} is {}", amount, unit, name, *limit);
    }
  }

  void need(const Program& program) {
    need("maxComputeWorkGroupInvocations", program.lanes, "invocations a workgroup");
    need("maxComputeWorkGroupSize[0]", program.lanes, "invocations a workgroup");
    need("maxComputeSharedMemorySize", program.shared_bytes, "bytes of shared memory");
    if (program.subgroup_size != 0) {
      need("maxComputeWorkgroupSubgroups", program.lanes / program.subgroup_size, "subgroups a workgroup");
    }
  }

  void need_buffer(const Slice& slice) {
    // Memory without a buffer has only the allocation's limit.
    if (slice.of == Slice::Of::kMemory && slice.bytes() <= capabilities_->limit("maxMemoryAllocationSize")) {
      return;
    }
    // Without maintenance4 there is no maxBufferSize, and the allocation's limit stands in.
    const auto* name = capabilities_->limit("maxBufferSize") ? "maxBufferSize" : "maxMemoryAllocationSize";
    need(name, slice.buffer_bytes(), "bytes in one buffer");
  }

  void need_grid(const Dispatch& dispatch) {
    if (!dispatch.grid) {
      return;
    }
    for (std::size_t axis = 0; axis < dispatch.grid->size(); ++axis) {
      need(formatted("maxComputeWorkGroupCount[{}]", axis), dispatch.grid->at(axis), "workgroups on an axis");
    }
  }

  void need_bindings(const Plan& plan, const Dispatch& dispatch) {
    for (std::size_t binding = 0; binding < dispatch.slices.size(); ++binding) {
      const auto window = dispatch.windows.find(binding);
      const Slice& slice = plan.slices[dispatch.slices[binding]];
      const std::uint64_t bytes = window != dispatch.windows.end() ? window->second.count : slice.bytes();
      need("maxStorageBufferRange", bytes, "bytes in one binding");
    }
  }

  const std::optional<std::string>& exceeded() const { return exceeded_; }

 private:
  const Capabilities* capabilities_;
  std::optional<std::string> exceeded_;
};

}  // namespace

std::uint64_t Slice::buffer_bytes() const { return is_guarded() ? round_up(bytes(), 16) + 2 * kGuardBytes : bytes(); }

std::size_t Plan::add(const Slice& slice) {
  const auto index = static_cast<std::size_t>(std::ranges::find(slices, slice) - slices.begin());
  if (index == slices.size()) {
    slices.push_back(slice);
  }
  return index;
}

std::size_t Plan::add_scratch(std::uint64_t bytes) {
  return add(Slice{.of = Slice::Of::kScratch, .tensor = slices.size(), .count = bytes});
}

void Plan::add(Dispatch dispatch) {
  if (dispatches.size() == PlanTooLarge::kMostPieces) {
    throw PlanTooLarge();
  }
  const auto place = std::ranges::upper_bound(dispatches, dispatch.stage, {}, &Dispatch::stage);
  dispatches.insert(place, std::move(dispatch));
}

std::optional<std::string> exceeded_limit(const Plan& plan, const Capabilities& capabilities, bool beyond_limits) {
  Limits limits(capabilities);
  limits.need("maxMemoryAllocationCount", plan.slices.size(), "allocations");
  if (!beyond_limits) {
    for (const Slice& slice : plan.slices) {
      limits.need_buffer(slice);
    }
  }
  for (const Dispatch& dispatch : plan.dispatches) {
    limits.need_grid(dispatch);
    if (!beyond_limits && !dispatch.program.by_address) {
      limits.need_bindings(plan, dispatch);
    }
  }
  // These come last, since another tuning might meet them.
  for (const Dispatch& dispatch : plan.dispatches) {
    limits.need(dispatch.program);
    limits.need("maxPerStageDescriptorStorageBuffers", dispatch.slices.size(), "buffers in one shader");
  }
  return limits.exceeded();
}

std::uint64_t chunk_bytes(const Capabilities& capabilities) {
  // Every device must allow buffers and allocations of 1 GiB, and some refuse exactly that.
  constexpr std::uint64_t kGuaranteedBuffer = (1 << 30) - (1 << 20);
  constexpr std::uint64_t kGuaranteedBinding = 1 << 27;
  constexpr std::uint64_t kLeast = 1 << 14;  // A report may claim any limit, even 0.
  return std::clamp(capabilities.limit("maxStorageBufferRange").value_or(kGuaranteedBinding), kLeast,
                    kGuaranteedBuffer);
}

std::vector<Interval> runs_of(std::uint64_t total, std::uint64_t most) {
  std::vector<Interval> runs;
  for (std::uint64_t first = 0; first < total; first += most) {
    runs.push_back({first, std::min(most, total - first)});
  }
  return runs;
}

std::span<const std::uint32_t> spirv_of(const Program& program) {
  if (program.foreign) {
    return program.foreign->spirv;
  }
  const std::string_view code = embedded_shaders().at(program.shader);
  return {reinterpret_cast<const std::uint32_t*>(code.data()), code.size() / sizeof(std::uint32_t)};
}

std::string shader_hash(const Plan& plan) {
  std::set<std::string_view> shaders;
  for (const Dispatch& dispatch : plan.dispatches) {
    const std::span<const std::uint32_t> code = spirv_of(dispatch.program);
    shaders.emplace(reinterpret_cast<const char*>(code.data()), code.size_bytes());
  }
  return content_hash(join(shaders, ""));
}

}  // namespace vkvet
