#include "engines/ncnn/log_format.hpp"

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostLines = 10'000;

// ncnn prints a few lines for each GPU, as "[0 NAME]  queueC=1[4] ...".
std::vector<LoggedDevice> read_devices(std::string_view text) {
  static const Pattern kLine(
      R"(\[\d{1,2} ([^\]\n]{1,200})\] {1,4}((?:queueC|bug\w{1,8}|fp16[\w/-]{1,20}|subgroup)=[^\[\n]{0,200}))");
  static const Pattern kNoArithmetic(R"(fp16a=0|fp16-p/s(?:/u)?/a=(?:\d/){2,3}0)");
  static const Pattern kNoMatrices(R"(fp16-cm=0\b|fp16-(?:matrix-)?\d[\dx_/]{1,40}=0(?:/0){1,4}(?!/))");
  std::vector<LoggedDevice> devices;
  for (const PatternMatch& line : kLine.find_all(text, kMostLines)) {
    if (devices.size() > kMaxReportDevices) {
      break;
    }
    const std::size_t index = add_device(devices, {.report = {"ncnn", {.name = std::string(trimmed(line[1]))}}});
    if (kNoArithmetic.occurs_in(line[2])) {
      devices[index].features_off.emplace("fp16");
    }
    if (kNoMatrices.occurs_in(line[2])) {
      devices[index].features_off.insert({"coopmat", "coopmat2"});
    }
  }
  return devices;
}

// ncnn prints a VkResult as its number.
std::vector<ErrorSign> error_signs() {
  using enum Symptom;
  return {
      {Pattern(R"(vkCreateInstance failed -(?:9|3)\b|vkEnumeratePhysicalDevices failed -3\b)"), kNoDevice,
       "The Vulkan loader found no driver that it can use. That is a fault of the installation, not of a GPU.",
       "Install the GPU's Vulkan driver, and check that `vulkaninfo --summary` lists the GPU where the program runs."},
      {Pattern(R"(vkEnumeratePhysicalDevices failed 5\b)"), kNoDevice,
       "Something between the program and the driver cuts the list of GPUs short, most often an old version of AMD's "
       "switchable-graphics layer.",
       "Set DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1=1, or update the driver of each GPU."},
      {Pattern("invalid gpu device"), kNoDevice},
      {Pattern(R"(vkCreateComputePipelines failed -\d|compile spir-v module failed)"), kCompileError},
      {Pattern(R"(layer \w{1,60} not exists or registered|param is too old|_wfopen \S{1,300} failed)"), kProgramError,
       "The program cannot find or read its model. The GPU has no part in it.",
       "Check the model's name and folder, and that it was converted for this version of ncnn."},
      {Pattern(R"(vk\w{1,40} failed -4\b|vk(?:QueueSubmit|WaitForFences) failed(?! -))"), kDeviceLost},
      {Pattern(R"(vk\w{1,40} failed -[12]\b|vkAllocateMemory failed)"), kOutOfMemory},
  };
}

ProgramAdvice own_network() {
  using enum Symptom;
  constexpr std::string_view kSmallerInput =
      "Give the GPU less at a time: a smaller image or input, smaller tiles if the program has them, and one job.";
  return {.marker = Pattern("ncnn::|use_vulkan_compute"),
          .remedies = {{kDeviceLost, kSmallerInput}, {kOutOfMemory, kSmallerInput}},
          .trials = {{"ncnn's use_fp16 options off"}}};
}

// They go on after a lost device or a failed allocation, and write a black image.
ProgramAdvice upscalers() {
  using enum Symptom;
  constexpr std::string_view kSmallerTiles =
      "Give the GPU less at a time: a smaller tile size (-t 100, then -t 32), and one job (-j 1:1:1).";
  constexpr std::string_view kPickGpu =
      "Set the GPU's id (-g) to the number that the log gives the strongest GPU, and take smaller tiles (-t 32).";
  return {.marker = Pattern(R"((?i)upscayl|video2x|waifu2x|real-?(?:esrgan|cugan|sr)|srmd)"),
          .remedies = {{kNoDevice, "Leave the GPU's id (-g) unset, or give one of the numbers in the program's log."},
                       {kDeviceLost, kSmallerTiles},
                       {kOutOfMemory, kSmallerTiles},
                       {kWrong, kPickGpu},
                       {kSlow, kPickGpu}},
          .trials = {{"smaller tiles (-t 32)"}}};
}

}  // namespace

const LogFormat& ncnn_log_format() {
  static const LogFormat kFormat{
      .engine = "ncnn",
      .marker = Pattern(
          R"((?i)ncnn|upscayl|video2x|waifu2x|real-?(?:esrgan|cugan|sr)|vk(?:QueueSubmit|WaitForFences|AllocateMemory) failed -\d)"),
      .read_devices = read_devices,
      .errors = error_signs(),
      .programs = {own_network(), upscalers()},
      .device_choice = "-g"};
  return kFormat;
}

}  // namespace vkvet
