#include "compute/reference/instructions/memory/location.hpp"

#include <algorithm>

namespace vkvet::reference {
namespace {

const Region kNoBuffer{.kind = Region::Kind::kAddressed, .name = "an address in no buffer"};

std::uint64_t widened_offset(std::uint32_t offset) { return offset == kOffsetOutsideArray ? kOutsideArray : offset; }

}  // namespace

std::uint64_t address_of(const Dispatch& dispatch, std::size_t buffer) {
  // No device hands out addresses this high.
  constexpr std::uint64_t kInvented = std::uint64_t{1} << 62;
  constexpr int kBitsForOffset = 40;
  const std::uint64_t own = dispatch.buffers[buffer].device_address;
  return own != 0 ? own : kInvented + (buffer << kBitsForOffset);
}

Location::Location(Translator& translator, const Instruction& site, const Value& pointer, Access::Kind kind,
                   std::uint32_t narrowest_bytes)
    : site_(&site), kind_(kind), pointer_registers_(pointer.regs.size()) {
  Program& program = translator.program();
  if (pointer.variable != nullptr && pointer.variable->slots) {
    throw Undecided("the reference lacks " + opcode_name(site.opcode) + " on an invocation's own variable");
  }
  std::vector<std::size_t> reachable;
  if (pointer.variable != nullptr) {
    regions_ = pointer.variable->regions;
    reachable = regions_;
  }
  for (std::size_t buffer = 0; regions_.empty() && buffer < translator.dispatch().buffers.size(); ++buffer) {
    reachable.push_back(buffer);
  }
  for (const std::size_t index : reachable) {
    Region& region = program.regions[index];
    region.is_written |= kind != Access::Kind::kRead;
    region.narrowest_access = std::min(region.narrowest_access, narrowest_bytes);
    program.has_buffer_atomics |= kind == Access::Kind::kAtomic && region.is_in_buffer();
  }
}

const Region& Location::find_region(const Workgroup& workgroup, const Step& step, std::uint32_t lane,
                                    std::uint64_t& offset) const {
  const Program& program = workgroup.program();
  const std::uint32_t low = workgroup.registers().bits(step.in[0])[lane];
  const std::uint32_t second = workgroup.registers().bits(step.in[1])[lane];
  if (!regions_.empty()) {
    offset = widened_offset(low);
    return program.regions[regions_[std::min<std::size_t>(second, regions_.size() - 1)]];
  }
  const std::uint64_t address = std::uint64_t{second} << 32 | low;
  for (std::size_t buffer = 0; buffer < program.dispatch->buffers.size(); ++buffer) {
    offset = address - address_of(*program.dispatch, buffer);
    if (offset < program.regions[buffer].bytes) {
      return program.regions[buffer];
    }
  }
  offset = address;
  return kNoBuffer;
}

void Location::for_each_region(Workgroup& workgroup, const Step& step, const std::function<void(Access&)>& body) const {
  if (kind_ != Access::Kind::kRead) {
    for (const Reg reg : std::span(step.in).first(pointer_registers_)) {
      workgroup.decide(*site_, Decision::Of::kAddress, reg);
    }
  }
  std::uint64_t* offsets = workgroup.offsets();
  Access access{.site = site_, .lanes = workgroup.active().list(), .offsets = offsets};
  if (pointer_registers_ == 1) {
    across_lanes(workgroup.registers().width(), [=, narrow = workgroup.registers().bits(step.in[0])](std::size_t lane) {
      offsets[lane] = widened_offset(narrow[lane]);
      return 0U;
    });
    access.region = &workgroup.program().regions[regions_.front()];
    body(access);
    return;
  }
  std::vector<std::pair<const Region*, std::vector<std::uint32_t>>> lanes_by_region;
  for (const std::uint32_t lane : workgroup.active().list()) {
    const Region* region = &find_region(workgroup, step, lane, offsets[lane]);
    auto entry = std::ranges::find_if(lanes_by_region, [&](const auto& each) { return each.first == region; });
    if (entry == lanes_by_region.end()) {
      entry = lanes_by_region.insert(entry, {region, {}});
    }
    entry->second.push_back(lane);
  }
  for (const auto& [region, lanes] : lanes_by_region) {
    access = {.site = site_, .region = region, .lanes = lanes, .offsets = offsets};
    body(access);
  }
}

void Location::doubt_results(Workgroup& workgroup, const Step& step) const {
  Registers& registers = workgroup.registers();
  for (const Reg pointer : std::span(step.in).first(pointer_registers_)) {
    for (const std::uint32_t lane : registers.is_doubtful(pointer) ? workgroup.active().list() : LaneList()) {
      const Doubt doubt = spread(registers.doubts(pointer)[lane]);
      for (const Reg result : doubt != kExact ? std::span(step.out) : std::span<const Reg>()) {
        registers.edit_doubts(result)[lane] = doubt;
      }
    }
  }
}

}  // namespace vkvet::reference
