#include "compute/reference/checks/races.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text/text.hpp"
#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {
namespace {

constexpr int kUnitNumberBits = 40;

bool is_shared(const Access& access) { return access.region->kind == Region::Kind::kShared; }

Ordering::Of memory_of(const Access& access) {
  return is_shared(access) ? Ordering::Of::kSharedMemory : Ordering::Of::kBuffers;
}

// Memory does not yet hold what earlier lanes of the same access store. `earlier` may be such a lane.
bool changes_value(const Workgroup& workgroup, const Access& access, std::uint32_t lane, std::uint32_t earlier) {
  if (access.kind == Access::Kind::kAtomic) {
    return true;
  }
  const bool follows_in_access = earlier < lane && access.offset(earlier) == access.offset(lane) &&
                                 std::ranges::binary_search(access.lanes, earlier);
  const Word held = follows_in_access ? Word{access.stored[earlier]}
                                      : workgroup.memory().read(*access.region, access.offset(lane), access.bytes);
  const std::uint32_t mask = ~0U >> (32 - 8 * access.bytes);
  return ((held.bits ^ access.stored[lane]) & mask) != 0 || is_undefined(spread(held.doubt));
}

}  // namespace

RaceCheck::RaceCheck(const Program& program, HazardLog& log)
    : log_(&log), records_buffers_(program.has_buffer_atomics) {
  for (const Region& region : program.regions) {
    int& shift = region.kind == Region::Kind::kShared ? shared_shift_ : buffer_shift_;
    shift = region.may_change ? std::min(shift, std::countr_zero(region.narrowest_access)) : shift;
  }
  shared_.resize(program.shared_bytes >> shared_shift_);
}

bool RaceCheck::needs_another_run(const Workgroup& workgroup) {
  if (!records_buffers_ && workgroup.memory().has_rewritten()) {
    records_buffers_ = true;
    missed_accesses_ = true;
  }
  const bool missed_accesses = std::exchange(missed_accesses_, false);
  taints_overwritten_reads_ = !missed_accesses && !taints_overwritten_reads_ && !overwrites_.empty();
  if (!taints_overwritten_reads_) {
    overwrites_.clear();
  }
  return missed_accesses || taints_overwritten_reads_;
}

void RaceCheck::on_start(const Workgroup& workgroup) {
  ordering_.start_workgroup(workgroup.program());
  buffer_pages_.clear();
  last_page_number_ = ~Unit{0};
}

void RaceCheck::on_barrier(const Workgroup& workgroup, const Barrier& barrier) {
  ordering_.pass(barrier, workgroup.active());
}

void RaceCheck::on_access(const Workgroup& workgroup, Access& access) {
  if (is_shared(access) ? note_shared_access(access) : note_buffer_access(access)) {
    return;
  }
  if (access.kind != Access::Kind::kRead) {
    check_writes(workgroup, access);
    return;
  }
  check_reads(workgroup, access);
  if (taints_overwritten_reads_) {
    taint_overwritten_reads(workgroup, access);
  }
}

bool RaceCheck::note_shared_access(const Access& access) {
  SharedVariable& variable = shared_variables_[access.region->start];
  if (access.kind != Access::Kind::kRead) {
    variable.last_write = ordering_.now();
    if (variable.last_unrecorded_read >= ordering_.last(Ordering::Of::kExecution).workgroup) {
      variable.records_reads = true;
      missed_accesses_ = true;
    }
    return false;
  }
  if (variable.records_reads || variable.last_write >= ordering_.last(Ordering::Of::kSharedMemory).workgroup) {
    return false;
  }
  variable.last_unrecorded_read = ordering_.now();
  return true;
}

bool RaceCheck::note_buffer_access(const Access& access) {
  if (!records_buffers_ && access.kind != Access::Kind::kWrite) {
    records_buffers_ = true;
    missed_accesses_ = true;
  }
  return !records_buffers_;
}

RaceCheck::History& RaceCheck::buffer_history(Unit unit) {
  constexpr std::size_t kMostPages = 1 << 18;
  if (unit / kUnitsInPage != last_page_number_) {
    if (buffer_pages_.size() > kMostPages) {
      throw Undecided("a workgroup touches too much writable memory for the reference to check it for races");
    }
    last_page_number_ = unit / kUnitsInPage;
    last_page_ = buffer_pages_[last_page_number_].data();
  }
  return last_page_[unit % kUnitsInPage];
}

RaceCheck::Stamp RaceCheck::stamp(const Access& access, std::uint32_t lane) const {
  return {.time = ordering_.now(), .actor = Ordering::actor_of(access, lane), .instruction = access.site->index};
}

// `visit` gets the lane, the stamp of its access, the unit, and the unit's history.
template <class Visit>
void RaceCheck::for_each_unit(Access& access, Visit visit) {
  const int shift = is_shared(access) ? shared_shift_ : buffer_shift_;
  const std::uint32_t units = access.bytes >> shift;
  const std::uint64_t start = access.region->start + access.displacement;
  const std::uint64_t* offsets = access.offsets;
  const Unit memory = is_shared(access) ? 0 : (access.region->buffer + 1) << kUnitNumberBits;
  History* const shared = shared_.data();
  const Stamp of_first_lane = stamp(access, 0);
  for (const std::uint32_t lane : access.lanes) {
    Stamp now = of_first_lane;
    now.actor |= lane << Ordering::kRoleBits;
    const Unit first = memory + ((start + offsets[lane]) >> shift);
    for (Unit unit = first; unit < first + units; ++unit) {
      visit(lane, now, unit, memory == 0 ? shared[unit] : buffer_history(unit));
    }
  }
}

Doubt RaceCheck::note(const Workgroup& workgroup, const Access& access, std::uint32_t lane, Stamp other,
                      const char* how) {
  return log_->note(HazardKind::kRace, *access.site, workgroup, [&] {
    const Module& module = *workgroup.program().module;
    return HazardLog::Details{
        .variable = access.region->name,
        .invocations = {lane, Ordering::lane_of(other.actor)},
        .what = formatted("{} byte {}, which {} {} with no barrier between them",
                          access.kind == Access::Kind::kRead ? "reads" : "writes", access.offset(lane),
                          module.describe(module.instruction(other.instruction)), how)};
  });
}

void RaceCheck::check_reads(const Workgroup& workgroup, Access& access) {
  const Ordering::Barriers& visibility = ordering_.last(memory_of(access));
  const Ordering::Barriers& execution = ordering_.last(Ordering::Of::kExecution);
  for_each_unit(access, [&](std::uint32_t lane, Stamp now, Unit, History& history) {
    if (!visibility.precedes(history.write.actor, history.write.time, now.actor)) [[unlikely]] {
      const Doubt doubt = note(workgroup, access, lane, history.write, "writes");
      if (!history.write_changed_nothing) {
        access.taints.push_back({lane, doubt});
      }
    }
    const Stamp first = history.read;
    const Stamp other = history.other_read;
    const bool has_distant_readers =
        other.time >= execution.workgroup && !execution.are_in_one_subgroup(first.actor, other.actor);
    if (!has_distant_readers) {
      (execution.precedes(first.actor, first.time, now.actor) ? history.read : history.other_read) = now;
    }
  });
}

void RaceCheck::check_against_readers(const Workgroup& workgroup, const Access& access, std::uint32_t lane, Unit unit,
                                      const History& history, bool changes_value) {
  const Ordering::Barriers& execution = ordering_.last(Ordering::Of::kExecution);
  const Actor actor = Ordering::actor_of(access, lane);
  for (const Stamp& read : {history.read, history.other_read}) {
    if (execution.precedes(read.actor, read.time, actor)) {
      continue;
    }
    // The next run reports the reads of a value that changes, and whether they matter.
    if (!changes_value) {
      note(workgroup, access, lane, read, "reads");
    } else if (!taints_overwritten_reads_) {
      const Time start = ordering_.workgroup_start();
      Overwrite overwrite{.write = stamp(access, lane),
                          .after_workgroup_barrier = execution.workgroup - start,
                          .after_subgroup_barrier = std::max(execution.of_subgroup(actor), start) - start};
      overwrite.write.time -= start;
      overwrites_.emplace(unit, overwrite);
    }
    return;
  }
}

void RaceCheck::check_writes(const Workgroup& workgroup, Access& access) {
  const Ordering::Barriers& visibility = ordering_.last(memory_of(access));
  const Time last_wait = ordering_.last(Ordering::Of::kExecution).workgroup;
  const bool is_atomic = access.kind == Access::Kind::kAtomic;
  for_each_unit(access, [&](std::uint32_t lane, Stamp now, Unit unit, History& history) {
    const Stamp before = history.write;
    const bool is_racing =
        !visibility.precedes(before.actor, before.time, now.actor) && !(is_atomic && history.write_was_atomic);
    const bool changes = changes_value(workgroup, access, lane, is_racing ? Ordering::lane_of(before.actor) : lane);
    if (is_racing) {
      const Doubt doubt = note(workgroup, access, lane, before, "also writes");
      if (changes) {
        access.taints.push_back({lane, doubt});
      }
    }
    if (access.site->opcode == Op::OpAtomicLoad) {
      return;
    }
    if (history.read.time >= last_wait) {
      check_against_readers(workgroup, access, lane, unit, history, changes);
    }
    // An actor's later access does not make its own earlier write any more visible to the others.
    const bool repeats_own = before.actor == now.actor && before.time >= visibility.workgroup;
    if (is_atomic && repeats_own && !history.write_was_atomic) {
      return;
    }
    history.write_changed_nothing = !changes && (!repeats_own || history.write_changed_nothing);
    history.write_was_atomic = is_atomic;
    history.write = now;
  });
}

void RaceCheck::taint_overwritten_reads(const Workgroup& workgroup, Access& access) {
  const Ordering::Barriers& execution = ordering_.last(Ordering::Of::kExecution);
  const Time elapsed = ordering_.now() - ordering_.workgroup_start();
  for_each_unit(access, [&](std::uint32_t lane, Stamp now, Unit unit, const History&) {
    const auto [first, end] = overwrites_.equal_range(unit);
    for (const Overwrite& overwrite : std::ranges::subrange(first, end) | std::views::values) {
      const Time since = execution.are_in_one_subgroup(overwrite.write.actor, now.actor)
                             ? std::max(overwrite.after_subgroup_barrier, overwrite.after_workgroup_barrier)
                             : overwrite.after_workgroup_barrier;
      if (overwrite.write.actor != now.actor && since <= elapsed && elapsed <= overwrite.write.time) {
        access.taints.push_back({lane, note(workgroup, access, lane, overwrite.write, "writes")});
      }
    }
  });
}

}  // namespace vkvet::reference
