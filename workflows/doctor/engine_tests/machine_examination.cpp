#include "workflows/doctor/engine_tests/machine_examination.hpp"

#include <iostream>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "probe/supervision/gpu_lock.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace {

enum class Completion { kComplete, kFailed, kInterrupted };

CaseHistory case_history(History& history, const Run& header) {
  Policy policy = recorded_policy(history, {header.device, header.setup, header.capabilities});
  const Transaction db = history.read();
  std::vector<Run> earlier;
  for (const RunSummary& run :
       list_runs(db, {.build = build_key(header.device, header.setup), .suite = header.suite})) {
    earlier.push_back(load_run_row(db, run.row));
  }
  return {std::move(policy), earlier_failures(earlier)};
}

Completion examine_device(History& history, const LocalDevice& device, const ExaminationRequest& request,
                          Examination& examination) {
  try {
    const GpuLock lock(device);
    examination.header.started = utc_now();
    const CaseHistory known = case_history(history, examination.header);
    examination.causes = FailureCauses(known.policy);
    examine(device, request, known, examination);
    if (!examination.has_verdict()) {
      const Result& first = examination.cases.front().result;
      throw std::runtime_error(formatted("zero cases ran; of {}: {}", first.case_id, first.detail));
    }
    return Completion::kComplete;
  } catch (const Interrupted&) {
    std::cerr << "Interrupted: the examination is incomplete. What it had found is stored.\n";
    return Completion::kInterrupted;
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    std::cerr << printable(concat("vkvet: ", device.device.name, ": ", error.what())) << '\n';
    return Completion::kFailed;
  }
}

void store(History& history, Examination& examination) {
  Run run = to_run(examination);
  run.id = make_run_id(run);
  examination.header.id = run.id;
  store_runs(history, {&run, 1});
  refresh_policy(history);
}

}  // namespace

MachineExamination examine_machine(const DeviceChoice& choice, const ExaminationRequest& request) {
  const Machine machine = find_devices(choice);
  History history(request.home);
  catch_interrupts();
  MachineExamination all{.complete = choice.drivers.empty() || machine.problems.empty()};
  for (const LocalDevice& device : machine.devices) {
    if (device.is_software() && !machine.devices.front().is_software() && choice.drivers.empty()) {
      std::cerr << formatted("Leaving out {}, as {} does beside a GPU; --device picks it\n",
                             printable(device.device.name), request.engine->name());
      continue;
    }
    Examination examination{.header = {.tool_version = request.tool_version,
                                       .suite = std::string(request.engine->name()),
                                       .device = device.device,
                                       .setup = current_setup(device.device),
                                       .capabilities = device.capabilities}};
    const Completion completion = examine_device(history, device, request, examination);
    // Whatever stopped it, what was found until then is stored.
    if (examination.has_verdict()) {
      store(history, examination);
      all.examinations.push_back(std::move(examination));
    }
    all.complete = all.complete && completion != Completion::kFailed;
    if (completion == Completion::kInterrupted) {
      break;
    }
  }
  return all;
}

}  // namespace vkvet
