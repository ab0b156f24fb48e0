#include "compute/reference/plans/plan_run.hpp"

#include "base/text/text.hpp"
#include "compute/kernels/common/host.hpp"
#include "compute/reference/checks/hazard_log.hpp"

namespace vkvet::reference {
namespace {

// A larger dispatch is sampled first, to see whether all of it would end in time.
constexpr std::size_t kSampledWorkgroups = 64;
// This many run together, and races between workgroups are found within them.
constexpr std::uint64_t kWorkgroupsInBatch = 4096;

std::vector<WorkgroupId> consecutive_workgroups(const Extent& grid, Interval range) {
  std::vector<WorkgroupId> ids;
  for (std::uint64_t index = range.first; index < range.first + range.count; ++index) {
    ids.push_back(workgroup_at(grid, index));
  }
  return ids;
}

// Returns whether the dispatch may go on.
bool record(const Execution& execution, DispatchCheck& check) {
  for (const Hazard& hazard : execution.hazards) {
    merge_hazard(check.hazards, hazard);
  }
  std::ranges::stable_partition(check.hazards, &Hazard::harmful);
  if (const Hazard* fault = execution.fault()) {
    check.finding = Finding::kShaderFault;
    check.detail = describe(*fault);
  } else if (execution.undecided) {
    check.detail = *execution.undecided;
  }
  return check.detail.empty();
}

std::string describe(const Mismatch& mismatch) {
  return mismatch.kind == "guard"
             ? formatted("it writes outside the output, at element {}", mismatch.index)
             : formatted("element {} is {}, and should be {}", mismatch.index, mismatch.actual, mismatch.expected);
}

// Where in a buffer an execution's first workgroup starts to write.
std::optional<std::uint64_t> first_write(const Execution& execution, std::size_t buffer) {
  for (const WorkgroupResult& workgroup : execution.workgroups) {
    if (const auto run = std::ranges::find(workgroup.writes, buffer, &WrittenBytes::buffer);
        run != workgroup.writes.end()) {
      return run->offset;
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<WrittenValue> value_written_at(const Execution& execution, PlanMemory::Place place) {
  std::optional<WrittenValue> found;
  const auto take_if_there = [&](const WrittenValue& value) {
    found = place.offset - value.offset < value.bytes ? value : found;
  };
  for (const WorkgroupResult& workgroup : execution.workgroups) {
    for (const WrittenBytes& run : workgroup.writes) {
      if (run.buffer == place.buffer && place.offset - run.offset < run.bytes.size()) {
        for_each_value(run, take_if_there);
      }
    }
  }
  return found;
}

PlanRun::PlanRun(const Problem& problem, const Variant& variant, const Plan& plan, std::uint32_t seed,
                 const Target& target, double seconds)
    : problem_(&problem),
      variant_(&variant),
      plan_(&plan),
      data_{.seed = seed, .kind = variant.checked_on},
      target_(&target),
      seconds_(seconds),
      memory_(problem, plan, data_),
      fits_whole_(PlanMemory::all_bytes(plan) <= kMostBytes) {
  if (fits_whole_) {
    memory_.poison();
  }
}

double PlanRun::seconds_left() const {
  return seconds_ - std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

Execution PlanRun::execute_some(const vkvet::Dispatch& dispatch, std::span<const WorkgroupId> workgroups) const {
  return execute(shader_of(dispatch.program), memory_.describe(dispatch), *target_, workgroups,
                 {.seconds = seconds_left()});
}

void PlanRun::run_transfers_up_to(int stage) {
  std::vector<Transfer> transfers = plan_->transfers;
  std::ranges::stable_sort(transfers, {}, &Transfer::stage);
  for (const Transfer& transfer : transfers) {
    if (transfer.stage > transfers_done_to_stage_ && transfer.stage <= stage && fits_whole_) {
      memory_.apply(transfer);
    }
  }
  transfers_done_to_stage_ = stage;
}

DispatchCheck PlanRun::run_dispatch(const vkvet::Dispatch& dispatch) {
  const auto code = std::as_bytes(spirv_of(dispatch.program));
  DispatchCheck check{.shader_hash = content_hash({reinterpret_cast<const char*>(code.data()), code.size()}),
                      .shader = dispatch.program.shader};
  const Extent grid = memory_.describe(dispatch).grid;
  const std::uint64_t count = workgroup_count(grid);
  if (count > kSampledWorkgroups || !fits_whole_) {
    // Running no workgroup times the translation of the shader, which a whole run pays only once.
    const auto seconds_for = [&](std::size_t workgroups) {
      const double before = seconds_left();
      const bool is_clean = record(execute_some(dispatch, choose_workgroups(grid, workgroups, data_.seed)), check);
      return is_clean ? std::optional(before - seconds_left()) : std::nullopt;
    };
    const std::optional<double> translation = seconds_for(0);
    const std::size_t sampled =
        std::min<std::size_t>(std::max<std::size_t>(count / 16, 2), kSampledWorkgroups / 4 + host_threads());
    const std::optional<double> sample = translation ? seconds_for(sampled) : std::nullopt;
    if (!sample) {
      return check;
    }
    if (!fits_whole_ ||
        (*sample - *translation) * static_cast<double>(count) / static_cast<double>(sampled) > seconds_left()) {
      check.detail = formatted(
          "{} of its {} are free of undefined behaviour; the case is too large to run whole, so its "
          "values are not checked",
          sampled, count_of(count, "workgroup"));
      return check;
    }
  }
  for (const Interval batch : runs_of(count, kWorkgroupsInBatch)) {
    const Execution execution = execute_some(dispatch, consecutive_workgroups(grid, batch));
    if (!record(execution, check)) {
      return check;
    }
    memory_.apply(execution);
    if (const auto value = watched_ ? value_written_at(execution, *watched_) : std::nullopt) {
      watched_value_ = value;
    }
  }
  check.finding = Finding::kAgrees;
  return check;
}

VariantCheck PlanRun::run_all(const std::function<void(const vkvet::Dispatch&)>& before_each) {
  VariantCheck result;
  for (const vkvet::Dispatch& dispatch : plan_->dispatches) {
    run_transfers_up_to(dispatch.stage);
    if (before_each) {
      before_each(dispatch);
    }
    const DispatchCheck& check = result.dispatches.emplace_back(run_dispatch(dispatch));
    if (check.finding != Finding::kAgrees) {
      result.finding = check.finding;
      result.detail = concat(check.shader, ": ", check.detail);
      return result;
    }
    ++dispatches_done_;
  }
  if (!fits_whole_) {
    result.detail = "the case is too large to run whole";
    return result;
  }
  run_transfers_up_to(std::numeric_limits<int>::max());
  const std::optional<Mismatch> mismatch = memory_.inspect(*problem_->check(data_, *variant_));
  result.finding = mismatch ? Finding::kShaderFault : Finding::kAgrees;
  result.detail = mismatch ? describe(*mismatch) : "";
  if (mismatch && !result.dispatches.empty()) {
    result.dispatches.back().finding = result.finding;
    result.dispatches.back().detail = result.detail;
  }
  return result;
}

// Workgroups mostly write in rising order, so a bisection comes near. Tiles that are not in order lie around there.
std::optional<Execution> PlanRun::search(const vkvet::Dispatch& dispatch, PlanMemory::Place place) const {
  const Extent grid = memory_.describe(dispatch).grid;
  const std::uint64_t count = workgroup_count(grid);
  std::optional<Execution> settled;
  const auto try_range = [&](Interval range) {
    Execution execution = execute_some(dispatch, consecutive_workgroups(grid, range));
    const std::optional<std::uint64_t> start = first_write(execution, place.buffer);
    if (execution.fault() != nullptr || execution.undecided || value_written_at(execution, place)) {
      settled = std::move(execution);
    }
    return start;
  };
  std::uint64_t low = 0;
  for (std::uint64_t high = count; high - low > 1 && !settled;) {
    const std::uint64_t middle = low + (high - low) / 2;
    (try_range({middle, 1}).value_or(~std::uint64_t{0}) <= place.offset ? low : high) = middle;
  }
  std::uint64_t high = low;
  for (std::uint64_t reach = host_threads(); !settled && (low > 0 || high < count);
       reach = std::min(2 * reach, kWorkgroupsInBatch)) {
    const Interval above{high, std::min(reach, count - high)};
    const Interval below{low - std::min(reach, low), std::min(reach, low)};
    high += above.count;
    low = below.first;
    try_range(above);
    if (!settled) {
      try_range(below);
    }
  }
  return settled;
}

std::optional<Execution> PlanRun::run_writer_of(std::int64_t element) {
  const PlanMemory::Place place = memory_.place_of_output(element);
  for (const vkvet::Dispatch& dispatch : std::span(plan_->dispatches).subspan(dispatches_done_)) {
    const bool has_its_inputs = dispatch.stage == plan_->dispatches[dispatches_done_].stage;
    if (has_its_inputs && std::ranges::count(dispatch.slices, place.buffer) != 0) {
      if (std::optional<Execution> execution = search(dispatch, place)) {
        return execution->undecided && execution->fault() == nullptr ? std::nullopt : std::move(execution);
      }
    }
  }
  return std::nullopt;
}

}  // namespace vkvet::reference
