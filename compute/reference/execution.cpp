#include "compute/reference/execution.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <ranges>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "compute/reference/checks/checks.hpp"
#include "compute/reference/checks/races.hpp"
#include "compute/reference/checks/workgroup_races.hpp"
#include "compute/reference/lowering/lower.hpp"
#include "compute/reference/machine/refusals.hpp"

namespace vkvet::reference {
namespace {

void check_arguments(const Dispatch& dispatch, std::span<const WorkgroupId> workgroups) {
  for (const Binding& binding : dispatch.bindings) {
    const std::uint64_t size =
        binding.buffer < dispatch.buffers.size() ? dispatch.buffers[binding.buffer].bytes.size() : 0;
    if (binding.buffer >= dispatch.buffers.size() || binding.offset > size || binding.bytes > size - binding.offset) {
      throw InputError(formatted("binding {} of set {} lies outside its buffer", binding.binding, binding.set));
    }
  }
  for (const WorkgroupId& id : workgroups) {
    if (id[0] >= dispatch.grid[0] || id[1] >= dispatch.grid[1] || id[2] >= dispatch.grid[2]) {
      throw InputError(formatted("workgroup {} lies outside the grid", describe(id)));
    }
  }
}

// A workgroup's machine with all the checks listening. One thread uses it for many workgroups.
class CheckedWorkgroup {
 public:
  CheckedWorkgroup(const Program& program, Deadline deadline, std::uint64_t most_bytes)
      : log_(program),
        races_(program, log_),
        workgroup_races_(log_),
        machine_(program, listeners(), deadline, most_bytes) {}

  WorkgroupResult run(const WorkgroupId& id, const Conflicts* conflicts, bool keeps_writes) {
    workgroup_races_.expect(conflicts);
    machine_.run(id);
    while (races_.needs_another_run(machine_)) {
      machine_.undo();
      machine_.run(id);
    }
    WorkgroupResult result = machine_.finish(keeps_writes);
    result.reads = workgroup_races_.take_reads();
    return result;
  }

  const HazardLog& log() const { return log_; }

 private:
  std::vector<Listener*> listeners() {
    for (const auto make :
         {bounds_check, matrix_alignment_check, divergence_check, inactive_lane_check, undefined_value_check}) {
      simple_checks_.push_back(make(log_));
    }
    simple_checks_.push_back(open_path_check());
    std::vector<Listener*> all{&races_, &workgroup_races_};
    for (const auto& check : simple_checks_) {
      all.push_back(check.get());
    }
    return all;
  }

  HazardLog log_;
  RaceCheck races_;
  WorkgroupRaceCheck workgroup_races_;
  std::vector<std::unique_ptr<Listener>> simple_checks_;
  Workgroup machine_;
};

class Runner {
 public:
  Runner(const Program& program, std::span<const WorkgroupId> ids, const Budget& budget, Deadline deadline,
         Execution& execution)
      : program_(&program), ids_(ids), budget_(budget), deadline_(deadline), execution_(&execution) {
    execution.workgroups.resize(ids.size());
  }

  void run() {
    std::vector<std::size_t> chosen(ids_.size());
    std::iota(chosen.begin(), chosen.end(), 0);
    run_on_threads(chosen);
    if (program_->has_buffer_atomics) {
      return;
    }
    conflicts_ = find_conflicts(*program_->dispatch, execution_->workgroups);
    std::erase_if(chosen, [&](std::size_t index) { return conflicts_[index].empty(); });
    run_on_threads(chosen);
  }

 private:
  // Each thread takes a fixed share, so that the hazards come out the same each time.
  void run_on_threads(std::span<const std::size_t> chosen) {
    const std::size_t shares = std::min(chosen.size(), program_->has_buffer_atomics ? 1 : host_threads());
    std::vector<std::vector<Hazard>> hazards(shares);
    const auto collect_hazards = [&] {
      for (const Hazard& hazard : hazards | std::views::join) {
        merge_hazard(execution_->hazards, hazard);
      }
    };
    try {
      parallel_for(shares, [&](std::size_t share) {
        const std::size_t first = chosen.size() * share / shares;
        run_share(chosen.subspan(first, chosen.size() * (share + 1) / shares - first), hazards[share]);
      });
    } catch (const Undecided&) {
      collect_hazards();
      throw;
    }
    collect_hazards();
  }

  void run_share(std::span<const std::size_t> share, std::vector<Hazard>& hazards) {
    CheckedWorkgroup workgroup(*program_, deadline_, budget_.bytes);
    try {
      for (const std::size_t index : share) {
        const bool keeps_writes = program_->has_buffer_atomics && index != share.back();
        WorkgroupResult& result = execution_->workgroups[index];
        result = workgroup.run(ids_[index], conflicts_.empty() ? nullptr : &conflicts_[index], keeps_writes);
        count_bytes(result);
      }
    } catch (const Undecided&) {
      // What was found so far may well be why a loop never ends.
      workgroup.log().add_to(hazards);
      throw;
    }
    workgroup.log().add_to(hazards);
  }

  void count_bytes(const WorkgroupResult& result) {
    std::uint64_t bytes = result.reads.size() * sizeof(ByteRange);
    for (const WrittenBytes& run : result.writes) {
      bytes += sizeof run + run.bytes.size() * (1 + sizeof(std::uint16_t));
    }
    bytes_kept_ += bytes;
    if (bytes_kept_ > budget_.bytes) {
      throw Undecided(formatted("the record of what the workgroups wrote outgrew {}", format_bytes(budget_.bytes)));
    }
  }

  const Program* program_;
  std::span<const WorkgroupId> ids_;
  Budget budget_;
  Deadline deadline_;
  Execution* execution_;
  std::vector<Conflicts> conflicts_;
  std::atomic<std::uint64_t> bytes_kept_ = 0;
};

}  // namespace

bool WorkgroupResult::has_read(std::size_t buffer, std::uint64_t offset) const {
  const auto range = std::ranges::partition_point(
      reads, [&](const ByteRange& each) { return std::pair(each.buffer, each.end) <= std::pair(buffer, offset); });
  return range != reads.end() && range->buffer == buffer && range->first <= offset;
}

Execution execute(const Shader& shader, const Dispatch& dispatch, const Target& target,
                  std::span<const WorkgroupId> workgroups, const Budget& budget) {
  check_arguments(dispatch, workgroups);
  const Deadline deadline = std::chrono::steady_clock::now() + std::chrono::duration_cast<Deadline::duration>(
                                                                   std::chrono::duration<double>(budget.seconds));
  Execution execution;
  try {
    Program program = lower(shader.module(), dispatch, target);
    // The machine announces the accesses to such regions alone.
    for (Region& region : program.regions) {
      region.may_change |= budget.keeps_all_reads && region.is_in_buffer();
    }
    execution.workgroups_interact = program.has_buffer_atomics;
    execution.depends_on_subgroup_size = program.depends_on_subgroup_size;
    execution.indexes_matrix_elements = program.indexes_matrix_elements;
    if (const std::uint64_t bytes = Registers::bytes_for(program.register_count, program.lanes); bytes > budget.bytes) {
      throw Undecided(formatted("a workgroup's variables need {}", format_bytes(bytes)));
    }
    Runner(program, workgroups, budget, deadline, execution).run();
  } catch (const InvalidUse& error) {
    execution.workgroups.clear();
    execution.hazards.push_back(
        {.kind = HazardKind::kInvalidUse, .harmful = true, .instruction = error.subject, .what = error.what()});
  } catch (const Undecided& error) {
    execution.undecided = error.what();
  } catch (const std::out_of_range&) {
    execution.undecided = "an instruction has operands of a form that the reference lacks";
  } catch (const std::bad_alloc&) {
    execution.undecided = "the host ran out of memory";
  }
  if (execution.undecided) {
    execution.workgroups.clear();
  }
  std::ranges::stable_partition(execution.hazards, &Hazard::harmful);
  return execution;
}

}  // namespace vkvet::reference
