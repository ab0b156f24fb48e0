#include "compute/reference/checks/races.hpp"

#include "base/text/text.hpp"
#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {
namespace {

constexpr int kUnitNumberBits = 40;

bool is_shared(const Access& access) { return access.region->kind == Region::Kind::kShared; }

Ordering::Of memory_of(const Access& access) {
  return is_shared(access) ? Ordering::Of::kSharedMemory : Ordering::Of::kBuffers;
}

}  // namespace

RaceCheck::RaceCheck(const Program& program, HazardLog& log) : log_(&log) {
  for (const Region& region : program.regions) {
    int& shift = region.kind == Region::Kind::kShared ? shared_shift_ : buffer_shift_;
    shift = region.may_change ? std::min(shift, std::countr_zero(region.narrowest_access)) : shift;
  }
  shared_.resize(program.shared_bytes >> shared_shift_);
}

bool RaceCheck::needs_second_run() {
  expects_second_run_ = !is_second_run_ && !overwrites_.empty();
  return expects_second_run_;
}

void RaceCheck::on_start(const Workgroup& workgroup) {
  ordering_.start_workgroup(workgroup.program());
  buffer_pages_.clear();
  last_page_number_ = ~Unit{0};
  is_second_run_ = std::exchange(expects_second_run_, false);
  if (!is_second_run_) {
    overwrites_.clear();
  }
}

void RaceCheck::on_barrier(const Workgroup& workgroup, const Barrier& barrier) {
  ordering_.pass(barrier, workgroup.active());
}

void RaceCheck::on_access(const Workgroup& workgroup, Access& access) {
  if (access.kind != Access::Kind::kRead) {
    check_writes(workgroup, access);
    return;
  }
  check_reads(workgroup, access);
  if (is_second_run_) {
    taint_overwritten_reads(workgroup, access);
  }
}

RaceCheck::History& RaceCheck::buffer_history(Unit unit) {
  constexpr std::size_t kMostPages = 1 << 19;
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
  return {.time = ordering_.now(), .lane = lane, .instruction = access.site->index};
}

// `visit` gets the lane, the unit, and the unit's history.
template <class Visit>
void RaceCheck::for_each_unit(Access& access, Visit visit) {
  const int shift = is_shared(access) ? shared_shift_ : buffer_shift_;
  const std::uint32_t units = access.bytes >> shift;
  const std::uint64_t start = access.region->start + access.displacement;
  const std::uint64_t* offsets = access.offsets;
  const Unit memory = is_shared(access) ? 0 : (access.region->buffer + 1) << kUnitNumberBits;
  History* const shared = shared_.data();
  for (const std::uint32_t lane : access.lanes) {
    const Unit first = memory + ((start + offsets[lane]) >> shift);
    for (Unit unit = first; unit < first + units; ++unit) {
      visit(lane, unit, memory == 0 ? shared[unit] : buffer_history(unit));
    }
  }
}

Doubt RaceCheck::note(const Workgroup& workgroup, const Access& access, std::uint32_t lane, Stamp other,
                      const char* how) {
  return log_->note(HazardKind::kRace, *access.site, workgroup, [&] {
    const Module& module = *workgroup.program().module;
    return HazardLog::Details{
        .variable = access.region->name,
        .invocations = {lane, other.lane},
        .what = formatted("{} byte {}, which {} {} with no barrier between them",
                          access.kind == Access::Kind::kRead ? "reads" : "writes", access.offset(lane),
                          module.describe(module.instruction(other.instruction)), how)};
  });
}

void RaceCheck::check_reads(const Workgroup& workgroup, Access& access) {
  const Ordering::Barriers& visibility = ordering_.last(memory_of(access));
  const Ordering::Barriers& execution = ordering_.last(Ordering::Of::kExecution);
  Stamp now = stamp(access, 0);
  for_each_unit(access, [&](std::uint32_t lane, Unit, History& history) {
    if (!visibility.precedes(history.write.lane, history.write.time, lane)) [[unlikely]] {
      const Doubt doubt = note(workgroup, access, lane, history.write, "writes");
      if (!history.write_changed_nothing) {
        access.taints.push_back({lane, doubt});
      }
    }
    const Stamp first = history.read;
    const Stamp other = history.other_read;
    const bool has_distant_readers =
        other.time >= execution.workgroup && !execution.are_in_one_subgroup(first.lane, other.lane);
    if (!has_distant_readers) {
      now.lane = lane;
      (execution.precedes(first.lane, first.time, lane) ? history.read : history.other_read) = now;
    }
  });
}

void RaceCheck::check_against_readers(const Workgroup& workgroup, const Access& access, std::uint32_t lane, Unit unit,
                                      const History& history, bool changes_value) {
  const Ordering::Barriers& execution = ordering_.last(Ordering::Of::kExecution);
  for (const Stamp& read : {history.read, history.other_read}) {
    if (execution.precedes(read.lane, read.time, lane)) {
      continue;
    }
    // The second run reports the reads of a value that changes, and whether they matter.
    if (!changes_value) {
      note(workgroup, access, lane, read, "reads");
    } else if (!is_second_run_) {
      const Ordering::Time start = ordering_.workgroup_start();
      Overwrite overwrite{
          .write = stamp(access, lane),
          .after_workgroup_barrier = execution.workgroup - start,
          .after_subgroup_barrier = std::max(execution.by_subgroup[lane >> execution.subgroup_shift], start) - start};
      overwrite.write.time -= start;
      overwrites_.emplace(unit, overwrite);
    }
    return;
  }
}

void RaceCheck::check_writes(const Workgroup& workgroup, Access& access) {
  const Ordering::Barriers& visibility = ordering_.last(memory_of(access));
  const bool is_atomic = access.kind == Access::Kind::kAtomic;
  const std::uint32_t mask = ~0U >> (32 - 8 * access.bytes);
  for_each_unit(access, [&](std::uint32_t lane, Unit unit, History& history) {
    const bool is_racing =
        !visibility.precedes(history.write.lane, history.write.time, lane) && !(is_atomic && history.write_was_atomic);
    const Stamp now = stamp(access, lane);
    // Memory does not yet hold what earlier lanes of this access store.
    const bool is_same_access = is_racing && !is_atomic && history.write.time == now.time &&
                                history.write.instruction == now.instruction && history.write.lane < lane &&
                                std::ranges::binary_search(access.lanes, history.write.lane) &&
                                access.offset(history.write.lane) == access.offset(lane);
    const Word held = is_same_access ? Word{access.stored[history.write.lane]}
                                     : workgroup.memory().read(*access.region, access.offset(lane), access.bytes);
    const bool changes_value =
        is_atomic || ((held.bits ^ access.stored[lane]) & mask) != 0 || is_undefined(spread(held.doubt));
    if (is_racing) {
      const Doubt doubt = note(workgroup, access, lane, history.write, "also writes");
      if (changes_value) {
        access.taints.push_back({lane, doubt});
      }
    }
    // A lane's later access does not make its own earlier write any more visible to the others.
    const bool repeats_own = history.write.lane == lane && history.write.time >= visibility.workgroup;
    if (access.site->opcode == Op::OpAtomicLoad) {
      return;
    }
    check_against_readers(workgroup, access, lane, unit, history, changes_value);
    if (is_atomic && repeats_own && !history.write_was_atomic) {
      return;
    }
    history.write_changed_nothing = !changes_value && (!repeats_own || history.write_changed_nothing);
    history.write_was_atomic = is_atomic;
    history.write = now;
  });
}

void RaceCheck::taint_overwritten_reads(const Workgroup& workgroup, Access& access) {
  const Ordering::Barriers& execution = ordering_.last(Ordering::Of::kExecution);
  const Ordering::Time now = ordering_.now() - ordering_.workgroup_start();
  for_each_unit(access, [&](std::uint32_t lane, Unit unit, const History&) {
    const auto [first, end] = overwrites_.equal_range(unit);
    for (const auto& [ignored, overwrite] : std::ranges::subrange(first, end)) {
      const std::uint32_t writer = overwrite.write.lane;
      const Ordering::Time since = execution.are_in_one_subgroup(writer, lane)
                                       ? std::max(overwrite.after_subgroup_barrier, overwrite.after_workgroup_barrier)
                                       : overwrite.after_workgroup_barrier;
      if (writer != lane && since <= now && now <= overwrite.write.time) {
        access.taints.push_back({lane, note(workgroup, access, lane, overwrite.write, "writes")});
      }
    }
  });
}

}  // namespace vkvet::reference
