#include "engines/gpt4all/log_format.hpp"

namespace vkvet {
namespace {

std::vector<LoggedDevice> read_no_devices(std::string_view /*text*/) { return {}; }

ProgramAdvice chat_application() {
  using enum Symptom;
  constexpr std::string_view kSmallModel =
      "Try a small Q4_0 model with fewer GPU layers and a short context, and another GPU driver. Select the CPU while "
      "it still fails.";
  return {.remedies = {{kNoDevice,
                        "Try a small Q4_0 model with fewer GPU layers, since it falls back to the CPU for other "
                        "quantisations and for a model that does not fit. Note the reason that it shows."},
                       {kOutOfMemory, kSmallModel},
                       {kWrong, kSmallModel},
                       {kCrash, kSmallModel},
                       {kSlow, kSmallModel}}};
}

}  // namespace

// It is built on ggml, but its Vulkan backend is Kompute, which has none of ggml-vulkan's shaders or switches. Further
// down in a report, GPT4All is more often a program to compare with.
const LogFormat& gpt4all_log_format() {
  static const LogFormat kFormat{
      .engine = "gpt4all",
      .marker = Pattern(R"((?i)official example notebooks|GPT4All version|\.gpt4all|\A.{0,200}(?:gpt4all|kompute))"),
      .read_devices = read_no_devices,
      .programs = {chat_application()}};
  return kFormat;
}

}  // namespace vkvet
