#include "compute/reference/lowering/lower.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/reference/instructions/builtins.hpp"
#include "compute/reference/lowering/functions.hpp"

namespace vkvet::reference {
namespace {

Id find_entry_point(const Module& module, const std::string& name) {
  for (const Instruction& declaration : module.declarations()) {
    if (declaration.opcode == Op::OpEntryPoint &&
        spv::ExecutionModel{declaration[0]} == spv::ExecutionModel::GLCompute && declaration.text(2) == name) {
      return declaration[1];
    }
  }
  throw InputError(formatted("the shader has no compute entry point named '{}'", printable(name)));
}

std::uint32_t subgroup_size_for(const Dispatch& dispatch, const Target& target) {
  constexpr std::uint64_t kLargest = 128;
  std::uint64_t size = dispatch.required_subgroup_size != 0 ? dispatch.required_subgroup_size : target.subgroup_size;
  if (size == 0) {
    size = target.capabilities.limit("subgroupSize").value_or(0);
  }
  if (size > kLargest || !std::has_single_bit(size)) {
    throw Undecided(size == 0 ? "the device's subgroup size is not known"
                              : formatted("no device has subgroups of {} invocations", size));
  }
  const std::uint64_t least = target.capabilities.limit("minSubgroupSize").value_or(1);
  const std::uint64_t most = target.capabilities.limit("maxSubgroupSize").value_or(kLargest);
  if (dispatch.required_subgroup_size != 0 && (size < least || size > most)) {
    throw InvalidUse("the pipeline",
                     formatted("requires subgroups of {}, and the device has {} to {}", size, least, most));
  }
  return static_cast<std::uint32_t>(size);
}

std::vector<Region> regions_by_address(const Dispatch& dispatch) {
  std::vector<Region> regions;
  regions.reserve(dispatch.buffers.size());
  for (std::size_t buffer = 0; buffer < dispatch.buffers.size(); ++buffer) {
    regions.push_back({.kind = Region::Kind::kAddressed,
                       .name = formatted("buffer {}", buffer),
                       .buffer = buffer,
                       .bytes = dispatch.buffers[buffer].bytes.size()});
  }
  return regions;
}

bool overlap(const Region& a, const Region& b) {
  return a.is_in_buffer() && b.is_in_buffer() && a.buffer == b.buffer && a.start < b.start + b.bytes &&
         b.start < a.start + a.bytes;
}

// Only the variables that are written count, since a driver drops the rest. Those with an explicit layout overlap.
void check_shared_memory(const Program& program, const Capabilities& capabilities) {
  std::map<std::uint64_t, std::uint64_t> bytes_by_start;
  for (const Region& region : program.regions) {
    if (region.kind == Region::Kind::kShared && region.is_written) {
      bytes_by_start[region.start] = std::max(bytes_by_start[region.start], region.bytes);
    }
  }
  std::uint64_t used = 0;
  for (const auto& variable : bytes_by_start) {
    used += variable.second;
  }
  if (const auto limit = capabilities.limit("maxComputeSharedMemorySize"); limit && used > *limit) {
    throw InvalidUse("the pipeline", formatted("uses {} bytes of shared memory, and the device has {}", used, *limit));
  }
}

// Reads of any other region need no checks for races, and go straight to the dispatch's bytes.
void find_regions_that_may_change(std::vector<Region>& regions) {
  for (Region& region : regions) {
    region.may_change = region.kind == Region::Kind::kShared || std::ranges::any_of(regions, [&](const Region& other) {
                          return other.is_written && overlap(region, other);
                        });
  }
}

}  // namespace

Program lower(const Module& module, const Dispatch& dispatch, const Target& target) {
  const Id entry_point = find_entry_point(module, dispatch.entry_point);
  Program program{.module = &module,
                  .dispatch = &dispatch,
                  .subgroup_size = subgroup_size_for(dispatch, target),
                  .regions = regions_by_address(dispatch)};
  Translator translator(program, target, entry_point);
  for (const Instruction& declaration : module.declarations()) {
    translator.translate(declaration);
  }
  program.lanes = translator.lanes();
  set_builtin_variables(translator);
  inline_function(translator, entry_point, {});
  check_shared_memory(program, target.capabilities);
  translator.builder().finish(program);
  find_regions_that_may_change(program.regions);
  return program;
}

}  // namespace vkvet::reference
