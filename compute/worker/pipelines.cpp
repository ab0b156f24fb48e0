#include "compute/worker/pipelines.hpp"

#include <set>

namespace vkvet {
namespace {

// One step for all the transfers of each stage.
std::vector<Schedule::Step> transfer_steps(const Plan& plan, std::span<const BufferView> views) {
  std::map<int, std::vector<Transfer>> stages;
  for (const Transfer& transfer : plan.transfers) {
    stages[transfer.stage].push_back(transfer);
  }
  const std::vector<BufferView> all(views.begin(), views.end());
  std::vector<Schedule::Step> steps;
  for (const auto& stage : stages) {
    const auto record = [transfers = stage.second, all](const Commands& commands, Interval) {
      for (const Transfer& transfer : transfers) {
        const auto at = [&](Transfer::Place place) { return all[place.slice].part({place.offset, transfer.bytes}); };
        if (transfer.source) {
          commands.copy(at(*transfer.source), at(transfer.target));
        } else {
          commands.fill(at(transfer.target), transfer.word);
        }
      }
    };
    steps.push_back({.record = record, .groups = 1, .stage = stage.first, .transfers = true});
  }
  return steps;
}

}  // namespace

std::vector<Program> Pipelines::missing_from(std::span<const Plan> plans) const {
  std::set<Program> seen;
  std::vector<Program> missing;
  for (const Plan& plan : plans) {
    for (const Dispatch& dispatch : plan.dispatches) {
      if (!compiled_.contains(dispatch.program) && seen.insert(dispatch.program).second) {
        missing.push_back(dispatch.program);
      }
    }
  }
  return missing;
}

void Pipelines::compile(std::span<const Plan> plans, JobMonitor& monitor) {
  const std::vector<Program> programs = missing_from(plans);
  if (programs.empty()) {
    return;
  }
  std::vector<std::shared_ptr<Pipeline>> fresh(programs.size());
  monitor.compile(programs.size(), [&](std::size_t i) {
    const std::shared_ptr<Pipeline> ready = background_.take(programs[i]);
    fresh[i] = ready ? ready : gpu_->compile(programs[i]);
  });
  for (std::size_t i = 0; i < programs.size(); ++i) {
    compiled_[programs[i]] = fresh[i];
  }
}

std::vector<ShaderStatistics> Pipelines::statistics(const Plan& plan) const {
  std::set<Program> seen;
  std::vector<ShaderStatistics> all;
  for (const Dispatch& dispatch : plan.dispatches) {
    if (!seen.contains(dispatch.program)) {
      seen.insert(dispatch.program);
      all.push_back(statistics_of(*compiled_.at(dispatch.program)));
    }
  }
  return all;
}

bool Pipelines::may_report_spills() const {
  return compiled_.empty() || statistics_of(*compiled_.begin()->second).spills.has_value();
}

Schedule Pipelines::schedule(const Plan& plan, std::span<const BufferView> views) const {
  std::vector<Schedule::Step> steps = transfer_steps(plan, views);
  for (const Dispatch& dispatch : plan.dispatches) {
    std::vector<BufferView> bound;
    for (const std::size_t index : dispatch.slices) {
      BufferView view = views[index];
      if (const auto window = dispatch.windows.find(bound.size()); window != dispatch.windows.end()) {
        view = view.part(window->second);
      } else if (plan.slices[index].is_guarded()) {
        // With the guard inside the binding, a stray access lands there even on a driver that drops those outside.
        view.bytes = std::max(view.bytes, std::min(view.bytes + kGuardBytes, most_bound_bytes_));
      }
      bound.push_back(view);
    }
    const auto ready = gpu_->bind(*compiled_.at(dispatch.program), bound, dispatch.arguments);
    const auto record = [ready, grid = dispatch.grid](const Commands& commands, Interval groups) {
      if (grid) {
        commands.dispatch_grid(*ready, *grid);
      } else {
        commands.dispatch(*ready, groups);
      }
    };
    steps.push_back({.record = record, .groups = dispatch.groups, .stage = dispatch.stage});
  }
  return {*gpu_, std::move(steps)};
}

}  // namespace vkvet
