#include "compute/reference/plans/plan_memory.hpp"

#include <cstring>
#include <mutex>
#include <utility>

#include "compute/kernels/common/host.hpp"

namespace vkvet::reference {
namespace {

constexpr std::size_t kPushConstantBytes = 128;

// A kernel may read whole vectors at the ragged end of a tensor.
constexpr std::uint64_t kVectorBytes = 16;

// Far apart, and with low words that carry into the high ones within a large buffer.
std::uint64_t device_address_of(std::size_t buffer) { return ((buffer + 1) << 40) - (1 << 20); }

std::byte poison_at(std::uint64_t offset) { return static_cast<std::byte>(kPoison >> (offset % 4 * 8)); }

void fill(std::span<std::byte> buffer, std::uint64_t first, std::uint64_t end, std::uint32_t word) {
  for (std::uint64_t offset = first; offset < end; ++offset) {
    buffer[offset] = static_cast<std::byte>(word >> (offset % 4 * 8));
  }
}

}  // namespace

std::uint64_t PlanMemory::input_bytes(const Plan& plan) {
  std::uint64_t bytes = 0;
  for (const Slice& slice : plan.slices) {
    bytes += slice.of == Slice::Of::kInput ? slice.bytes() : 0;
  }
  return bytes;
}

std::uint64_t PlanMemory::all_bytes(const Plan& plan) {
  std::uint64_t bytes = 0;
  for (const Slice& slice : plan.slices) {
    bytes += slice.buffer_bytes();
  }
  return bytes;
}

PlanMemory::PlanMemory(const Problem& problem, const Plan& plan, Data data) : plan_(&plan) {
  constexpr std::uint64_t kBlockBytes = 4 << 20;
  for (std::size_t index = 0; index < plan.slices.size(); ++index) {
    const Slice& slice = plan.slices[index];
    // Unlike new, calloc leaves a large buffer's pages untouched.
    buffers_.emplace_back(static_cast<std::byte*>(std::calloc(slice.buffer_bytes() + 1, 1)));
    if (!buffers_.back()) {
      throw std::bad_alloc();
    }
    if (slice.of != Slice::Of::kInput) {
      continue;
    }
    fill(whole(index), 0, kGuardBytes, kPoison);
    fill(whole(index), kGuardBytes + slice.bytes(), slice.buffer_bytes(), kPoison);
    const std::uint64_t grain = problem.inputs[slice.tensor].grain;
    const std::vector<Interval> blocks = runs_of(slice.count, round_up(kBlockBytes / slice.element_bytes, grain));
    parallel_for(blocks.size(), [&](std::size_t i) {
      problem.generate(slice.tensor, data, slice.first + blocks[i].first,
                       whole(index).subspan(kGuardBytes + blocks[i].first * slice.element_bytes,
                                            blocks[i].count * slice.element_bytes));
    });
  }
}

std::span<std::byte> PlanMemory::whole(std::size_t slice) const {
  return {buffers_[slice].get(), plan_->slices[slice].buffer_bytes()};
}

std::uint64_t PlanMemory::start_of_elements(std::size_t slice) const {
  return plan_->slices[slice].is_guarded() ? kGuardBytes : 0;
}

void PlanMemory::poison() {
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    if (const Slice& slice = plan_->slices[index]; slice.of != Slice::Of::kInput && slice.is_guarded()) {
      fill(whole(index), 0, slice.buffer_bytes(), kPoison);
    }
  }
}

Dispatch PlanMemory::describe(const vkvet::Dispatch& dispatch) const {
  const vkvet::Program& program = dispatch.program;
  Dispatch result{.specialisation = {{0, program.lanes}},
                  .required_subgroup_size = program.subgroup_size,
                  .has_all_addressable_memory = true,
                  .grid = dispatch.grid.value_or(Extent{static_cast<std::uint32_t>(dispatch.groups), 1, 1})};
  for (std::uint32_t i = 0; i < program.constants.size(); ++i) {
    result.specialisation[i + 1] = program.constants[i];
  }
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    result.buffers.push_back({.bytes = whole(index), .device_address = device_address_of(index)});
  }
  std::vector<std::uint32_t> push_constants{0};  // The first workgroup.
  push_constants.insert(push_constants.end(), dispatch.arguments.begin(), dispatch.arguments.end());
  for (std::uint32_t binding = 0; binding < dispatch.slices.size(); ++binding) {
    const std::size_t index = dispatch.slices[binding];
    const Slice& slice = plan_->slices[index];
    const Interval all{0, slice.is_guarded() ? round_up(slice.bytes(), kVectorBytes) : slice.bytes()};
    const Interval window = dispatch.windows.contains(binding) ? dispatch.windows.at(binding) : all;
    const std::uint64_t offset = start_of_elements(index) + window.first;
    if (program.by_address) {
      const std::uint64_t address = device_address_of(index) + offset;
      std::ranges::copy(words(address, address >> 32), std::back_inserter(push_constants));
    } else {
      result.bindings.push_back({.binding = binding, .buffer = index, .offset = offset, .bytes = window.count});
    }
  }
  push_constants.resize(kPushConstantBytes / sizeof(std::uint32_t));
  std::ranges::copy(std::as_bytes(std::span(push_constants)), std::back_inserter(result.push_constants));
  return result;
}

void PlanMemory::apply(const Execution& execution) {
  for (const WorkgroupResult& workgroup : execution.workgroups) {
    for (const WrittenBytes& run : workgroup.writes) {
      std::ranges::copy(run.bytes, whole(run.buffer).subspan(run.offset).begin());
    }
  }
}

void PlanMemory::apply(const Transfer& transfer) {
  const auto bytes_at = [&](Transfer::Place place) {
    return whole(place.slice).subspan(start_of_elements(place.slice) + place.offset, transfer.bytes);
  };
  if (transfer.source) {
    std::memmove(bytes_at(transfer.target).data(), bytes_at(*transfer.source).data(), transfer.bytes);
  } else {
    fill(bytes_at(transfer.target), 0, transfer.bytes, transfer.word);
  }
}

std::optional<Mismatch> PlanMemory::inspect(Check& check) const {
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    const Slice& slice = plan_->slices[index];
    if (slice.of != Slice::Of::kOutput) {
      continue;
    }
    if (auto mismatch = check.inspect(slice.first, whole(index).subspan(kGuardBytes, slice.bytes()))) {
      return mismatch;
    }
    for (std::uint64_t offset = 0; offset < slice.buffer_bytes(); ++offset) {
      offset += offset == kGuardBytes ? slice.bytes() : 0;
      if (whole(index)[offset] != poison_at(offset)) {
        const auto element = slice.first + offset / slice.element_bytes - kGuardBytes / slice.element_bytes;
        return Mismatch{
            .kind = "guard", .index = static_cast<std::int64_t>(element), .expected = "unwritten", .actual = "written"};
      }
    }
  }
  return std::nullopt;
}

PlanMemory::Place PlanMemory::place_of_output(std::int64_t element) const {
  std::optional<std::size_t> found;
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    const Slice& slice = plan_->slices[index];
    if (slice.of == Slice::Of::kOutput && (!found || std::cmp_less_equal(slice.first, element))) {
      found = index;
    }
  }
  const Slice& slice = plan_->slices.at(found.value());
  return {*found, kGuardBytes + (static_cast<std::uint64_t>(element) - slice.first) * slice.element_bytes};
}

const Shader& shader_of(const vkvet::Program& program) {
  static std::mutex mutex;
  static std::map<std::string, Shader> shaders;
  const std::scoped_lock lock(mutex);
  return shaders.try_emplace(program.shader, spirv_of(program)).first->second;
}

}  // namespace vkvet::reference
