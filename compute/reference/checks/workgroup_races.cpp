#include "compute/reference/checks/workgroup_races.hpp"

#include <algorithm>
#include <utility>

#include "base/text/text.hpp"

namespace vkvet::reference {
namespace {

// Enough to show a race. A shader in which all workgroups write one place would otherwise cost their square.
constexpr std::size_t kMostConflictsOfWorkgroup = 4096;

bool overlap(const ByteRange& a, const ByteRange& b) {
  return a.buffer == b.buffer && a.first < b.end && b.first < a.end;
}

void merge_neighbours(std::vector<ByteRange>& ranges) {
  std::ranges::sort(ranges);
  std::vector<ByteRange> merged;
  for (const ByteRange& range : ranges) {
    if (!merged.empty() && merged.back().buffer == range.buffer && range.first <= merged.back().end) {
      merged.back().end = std::max(merged.back().end, range.end);
    } else {
      merged.push_back(range);
    }
  }
  ranges = std::move(merged);
}

// A range that one workgroup read, or wrote if it has bytes.
struct Use {
  ByteRange range;
  std::size_t workgroup = 0;
  const std::byte* bytes = nullptr;

  std::byte at(std::uint64_t offset) const { return bytes[offset - range.first]; }
};

class ConflictFinder {
 public:
  ConflictFinder(const Dispatch& dispatch, std::span<const WorkgroupResult> workgroups)
      : dispatch_(&dispatch), workgroups_(workgroups), conflicts_(workgroups.size()) {}

  std::vector<Conflicts> find() {
    // Of the uses that reach as far as the current one, the latest few.
    constexpr std::size_t kMostOpen = 16;
    std::vector<Use> open_reads;
    std::vector<Use> open_writes;
    for (const Use& use : sorted_uses()) {
      for (std::vector<Use>* open : {&open_reads, &open_writes}) {
        std::erase_if(*open, [&](const Use& earlier) { return !overlap(earlier.range, use.range); });
      }
      for (const Use& write : open_writes) {
        compare(write, use);
      }
      for (const Use& read : use.bytes != nullptr ? std::span(open_reads) : std::span<Use>()) {
        compare(use, read);
      }
      std::vector<Use>& open = use.bytes != nullptr ? open_writes : open_reads;
      if (open.size() == kMostOpen) {
        open.erase(std::ranges::min_element(open, {}, [](const Use& each) { return each.range.end; }));
      }
      open.push_back(use);
    }
    return std::move(conflicts_);
  }

 private:
  std::vector<Use> sorted_uses() const {
    std::vector<Use> uses;
    for (std::size_t workgroup = 0; workgroup < workgroups_.size(); ++workgroup) {
      for (const ByteRange& read : workgroups_[workgroup].reads) {
        uses.push_back({read, workgroup});
      }
      for (const WrittenBytes& run : workgroups_[workgroup].writes) {
        uses.push_back({{run.buffer, run.offset, run.offset + run.bytes.size()}, workgroup, run.bytes.data()});
      }
    }
    std::ranges::stable_sort(uses, {}, &Use::range);
    return uses;
  }

  void compare(const Use& write, const Use& other) {
    if (write.workgroup == other.workgroup) {
      return;
    }
    const std::size_t buffer = write.range.buffer;
    Conflicts& conflicts = conflicts_[other.workgroup];
    const std::uint64_t end = std::min(write.range.end, other.range.end);
    for (std::uint64_t offset = std::max(write.range.first, other.range.first); offset < end; ++offset) {
      const ForeignWrite byte{{buffer, offset, offset + 1}, workgroups_[write.workgroup].id};
      if (other.bytes != nullptr) {
        add(write.at(offset) != other.at(offset) ? conflicts.under_writes : conflicts.under_equal_writes, byte);
      } else if (write.at(offset) != dispatch_->buffers[buffer].bytes[offset]) {
        add(conflicts.under_reads, byte);
      }
    }
  }

  // Keeps the list sorted and without overlaps.
  static void add(std::vector<ForeignWrite>& list, const ForeignWrite& byte) {
    const ByteRange last = list.empty() ? ByteRange() : list.back().bytes;
    if (!list.empty() && last.buffer == byte.bytes.buffer && byte.bytes.first <= last.end) {
      list.back().bytes.end = std::max(last.end, byte.bytes.end);
    } else if (list.size() < kMostConflictsOfWorkgroup) {
      list.push_back(byte);
    }
  }

  const Dispatch* dispatch_;
  std::span<const WorkgroupResult> workgroups_;
  std::vector<Conflicts> conflicts_;
};

ByteRange range_of(const Access& access, std::uint32_t lane) {
  const std::uint64_t first = access.region->start + access.offset(lane);
  return {access.region->buffer, first, first + access.bytes};
}

}  // namespace

std::vector<Conflicts> find_conflicts(const Dispatch& dispatch, std::span<const WorkgroupResult> workgroups) {
  return ConflictFinder(dispatch, workgroups).find();
}

void WorkgroupRaceCheck::on_start(const Workgroup& /*workgroup*/) {
  reads_.clear();
  merged_reads_ = 0;
}

std::vector<ByteRange> WorkgroupRaceCheck::take_reads() {
  merge_neighbours(reads_);
  return std::exchange(reads_, {});
}

void WorkgroupRaceCheck::record_reads(const Access& access) {
  constexpr std::size_t kSlack = 1 << 16;
  for (const std::uint32_t lane : access.lanes) {
    const ByteRange range = range_of(access, lane);
    if (!reads_.empty() && reads_.back().buffer == range.buffer && reads_.back().end == range.first) {
      reads_.back().end = range.end;
    } else if (reads_.empty() || reads_.back() != range) {
      reads_.push_back(range);
    }
  }
  if (reads_.size() > 2 * merged_reads_ + kSlack) {
    merge_neighbours(reads_);
    merged_reads_ = reads_.size();
  }
}

void WorkgroupRaceCheck::report(const Workgroup& workgroup, Access& access, const std::vector<ForeignWrite>& writes,
                                bool taints) {
  for (const std::uint32_t lane : access.lanes) {
    const ByteRange range = range_of(access, lane);
    const auto write = std::ranges::partition_point(writes, [&](const ForeignWrite& each) {
      return std::pair(each.bytes.buffer, each.bytes.end) <= std::pair(range.buffer, range.first);
    });
    if (write == writes.end() || !overlap(write->bytes, range)) {
      continue;
    }
    const Doubt doubt = log_->note(HazardKind::kRace, *access.site, workgroup, [&] {
      return HazardLog::Details{.variable = access.region->name,
                                .invocations = {lane},
                                .what = formatted("{} byte {}, which workgroup {} writes",
                                                  access.kind == Access::Kind::kRead ? "reads" : "writes",
                                                  access.offset(lane), describe(write->writer))};
    });
    if (taints) {
      access.taints.push_back({lane, doubt});
    }
  }
}

void WorkgroupRaceCheck::on_access(const Workgroup& workgroup, Access& access) {
  if (!access.region->is_in_buffer()) {
    return;
  }
  if (access.kind != Access::Kind::kWrite) {
    record_reads(access);
  }
  if (conflicts_ == nullptr) {
    return;
  }
  if (access.kind == Access::Kind::kRead) {
    report(workgroup, access, conflicts_->under_reads, /*taints=*/true);
  } else {
    report(workgroup, access, conflicts_->under_writes, /*taints=*/true);
    report(workgroup, access, conflicts_->under_equal_writes, /*taints=*/false);
  }
}

}  // namespace vkvet::reference
