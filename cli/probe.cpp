#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/files.hpp"
#include "cli/probe_options.hpp"
#include "probe/reports/summary.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

Probed probe_anew(const ProbeTask& task) {
  const Machine machine = find_devices_to_probe(task);
  History history(data_folder());
  return probe_machine(history, machine, task);
}

Probed resume(const ProbeTask& task) {
  History history(data_folder());
  return resume_probe(history, task);
}

Exit report(const Probed& probed, bool json) {
  if (json) {
    std::cout << dump_json(runs_document(probed.runs), 1) << '\n';
  } else {
    for (const Run& run : probed.runs) {
      std::cout << '\n' << terminal_summary(run, local_policy({run.device, run.setup, run.capabilities}));
    }
  }
  exit_if_interrupted();
  return probed.complete ? Exit::kDone : Exit::kCannotRun;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<ProbeOptions>();
  add_probe_options(command, *options);
  options->task.prepares_picks = true;
  CLI::Option* resuming = command.add_flag("--resume", "Go on with the probe that was interrupted, killed or rebooted");
  return [options, resuming] {
    return report(*resuming ? resume(options->task) : probe_anew(options->task), options->json);
  };
}

const Verb kVerb("probe", "Run the kernels on every device, store the results and refresh the policy",
                 "vkvet probe --suite quick\n"
                 "vkvet probe --case 'matmul/*@coopmat*' --device radv\n"
                 "vkvet probe --case im2col/dst=f16/in=1024x1024x256x1/k=3x3/s=1/p=1/d=1 --output runs.json\n"
                 "vkvet probe --case my-shaders/\n"
                 "vkvet probe --resume",
                 declare);

}  // namespace
}  // namespace vkvet
