#include "workflows/repro/repro.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <set>

#include "base/json/json.hpp"
#include "cli/device_options.hpp"
#include "cli/verb.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

struct Options {
  ReproRequest request;
  fs::path output;
  bool json = false;
};

Json repro_json(const Repro& repro) {
  std::set<std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(repro.folder)) {
    if (entry.is_regular_file()) {
      files.insert(entry.path().lexically_relative(repro.folder));
    }
  }
  return {{"folder", repro.folder.string()},
          {"run", repro.run_id},
          {"result", repro.result_id},
          {"files", files},
          {"has_users_data", repro.has_users_data},
          {"replayed", repro.replayed ? Json(to_string(*repro.replayed)) : Json()}};
}

Exit repro(const Options& options) {
  catch_interrupts();
  const Repro repro = write_repro(options.request, options.output);
  if (options.json) {
    std::cout << dump_json(repro_json(repro), 2) << '\n';
  } else {
    std::cout << repro.readme << "\nWritten to " << repro.folder.string() << '\n';
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  auto options = std::make_shared<Options>();
  ReproRequest& request = options->request;
  request.tool_version = tool_version();
  command
      .add_option("ID", request.name,
                  "A shader case's folder; CASE@VARIANT or a case, for its newest failure; a run, for its first")
      ->required();
  command.add_option("--run", request.run, "Take it from this run, version or file instead of the newest failure");
  command.add_option("--output", options->output, "The folder to create")->type_name("DIR");
  add_device_options(command, request.choice);
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return repro(*options); };
}

const Verb kVerb("repro", "Write a folder that runs a failure, or one of vkvet's kernels, without vkvet",
                 "vkvet repro matmul/a=f16/b=f32/m=16/n=2/k=256@portable\n"
                 "vkvet repro ~/.local/share/vkvet/faults/matmul_f16-8d786a349d\n"
                 "vkvet repro 3f2a91 --output bug",
                 declare);

}  // namespace
}  // namespace vkvet
