// Accesses outside an array, a binding or any buffer.

#include "base/text/text.hpp"
#include "compute/reference/checks/checks.hpp"
#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {
namespace {

HazardLog::Details details_of(const Access& access) {
  const std::uint32_t lane = access.lanes.front();
  const std::uint64_t offset = access.offset(lane);
  const char* verb = access.kind == Access::Kind::kRead ? "reads" : "writes";
  const Region& region = *access.region;
  std::string what = formatted("{} {} bytes at byte {} of {}", verb, access.bytes, offset, region.bytes);
  if (offset >= kOutsideArray && region.kind != Region::Kind::kAddressed) {
    what = concat(verb, " at an index outside its array or tensor");
  } else if (offset + access.bytes <= region.bytes) {
    what += ", which is not aligned";
  } else if (region.kind == Region::Kind::kAddressed && region.bytes == 0) {
    what = formatted("{} at address {:#x}", verb, offset);
  }
  return {.variable = region.name, .invocations = {lane}, .what = what};
}

// Under robustBufferAccess2. A device may round the range up, by as much as this for a uniform buffer, and may give
// back what the invocation itself wrote out of bounds.
bool must_read_zero(const Access& access, std::uint32_t lane) {
  constexpr std::uint64_t kCoarsestRange = 256;
  const std::uint64_t widest = (access.region->bytes + kCoarsestRange - 1) / kCoarsestRange * kCoarsestRange;
  return access.offset(lane) >= widest && !access.region->is_written;
}

class Bounds : public Listener {
 public:
  explicit Bounds(HazardLog& log) : log_(&log) {}

  void on_stray_access(const Workgroup& workgroup, Access& access) override {
    if (access.region->kind == Region::Kind::kAddressed && !workgroup.program().dispatch->has_all_addressable_memory) {
      throw Undecided(workgroup.program().module->describe(*access.site) +
                      " uses an address outside the buffers that were recorded");
    }
    const Robustness robustness =
        access.region->kind == Region::Kind::kBinding ? workgroup.program().dispatch->robustness : Robustness::kNone;
    const auto details = [&] { return details_of(access); };
    if (robustness == Robustness::kBufferAccess2) {
      for (const std::uint32_t lane : access.lanes) {
        if (access.kind == Access::Kind::kRead && !must_read_zero(access, lane)) {
          access.taints.push_back({lane, kOpen});
        }
      }
      return;
    }
    if (access.kind == Access::Kind::kRead) {
      const Doubt doubt = robustness == Robustness::kNone
                              ? log_->note(HazardKind::kOutOfBounds, *access.site, workgroup, details)
                              : kOpen;
      for (const std::uint32_t lane : access.lanes) {
        access.taints.push_back({lane, doubt});
      }
    } else if (robustness == Robustness::kNone) {
      log_->note_harmful(HazardKind::kOutOfBounds, *access.site, workgroup, details);
    } else {
      workgroup.announce(&Listener::on_decision,
                         {.site = access.site, .of = Decision::Of::kAddress, .lane = access.lanes.front()});
    }
  }

 private:
  HazardLog* log_;
};

}  // namespace

std::unique_ptr<Listener> bounds_check(HazardLog& log) { return std::make_unique<Bounds>(log); }

}  // namespace vkvet::reference
