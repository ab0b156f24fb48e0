// See protocol.hpp.

#include <cstdlib>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/os/file.hpp"
#include "base/os/this_process.hpp"
#include "compute/vulkan/runtime_folder.hpp"
#include "compute/worker/executor.hpp"

namespace vkvet {
namespace {

// Standard output, taken over before a driver can print to it.
class Channel {
 public:
  void send(const Json& message) const {
    try {
      output_.append(dump_json(message) + '\n');
    } catch (const std::system_error&) {
      std::_Exit(1);  // Nobody is listening.
    }
  }

 private:
  File output_ = File::take_standard_output();
};

void serve_jobs(const Channel& channel, const std::string& index, const std::optional<CaseFeatures>& for_cases) {
  const Gpu gpu(static_cast<std::uint32_t>(std::stoul(index)), for_cases);
  Executor executor(gpu, gpu.found().capabilities, [&](const Event& event) { channel.send(event); });
  channel.send(Event{.kind = Event::Kind::kReady, .device = gpu.found(), .notes = gpu.notes()});
  for (std::string line; std::getline(std::cin, line);) {
    const Result result = executor.run(parse_json(line).get<Job>());
    channel.send(Event{.kind = Event::Kind::kResult, .result = result, .compiles_ahead = executor.compiles_ahead()});
    if (result.outcome == Outcome::kDeviceLost) {
      std::_Exit(0);  // Destroying a lost device's objects may hang.
    }
  }
}

}  // namespace
}  // namespace vkvet

int main(int argc, char** argv) {
  vkvet::end_with_parent();
  vkvet::provide_runtime_folder();
  const vkvet::Channel channel;
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    if (arguments.size() == 1 && arguments[0] == "list") {
      channel.send(vkvet::list_devices());
    } else if (arguments.size() == 2 && arguments[0] == "run") {
      vkvet::serve_jobs(channel, arguments[1], std::nullopt);
    } else if (arguments.size() >= 2 && arguments[0] == "run-cases") {
      vkvet::serve_jobs(channel, arguments[1], vkvet::CaseFeatures(arguments.begin() + 2, arguments.end()));
    } else {
      throw std::invalid_argument(
          "this program is started by vkvet, as `vkvet-worker list` or `vkvet-worker run INDEX`");
    }
    return 0;
  } catch (const std::exception& error) {
    channel.send(vkvet::Event{.kind = vkvet::Event::Kind::kFatal, .message = error.what()});
    return 3;
  }
}
