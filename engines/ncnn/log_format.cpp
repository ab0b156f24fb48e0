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
      {Pattern(R"(vkCreateComputePipelines failed -\d|compile spir-v module failed)"), kCompileError},
      {Pattern(R"(vk\w{1,40} failed -4\b|vk(?:QueueSubmit|WaitForFences) failed(?! -))"), kDeviceLost},
      {Pattern(R"(vk\w{1,40} failed -[12]\b|vkAllocateMemory failed)"), kOutOfMemory},
  };
}

constexpr std::string_view kSmallerTiles = "Use smaller tiles (-t 100, then -t 32) and one job at a time (-j 1:1:1).";

}  // namespace

const LogFormat& ncnn_log_format() {
  static const LogFormat kFormat{
      .engine = "ncnn",
      .marker =
          Pattern(R"((?i)ncnn|upscayl|video2x|waifu2x|vk(?:QueueSubmit|WaitForFences|AllocateMemory) failed -\d)"),
      .read_devices = read_devices,
      .errors = error_signs(),
      .remedies = {{Symptom::kDeviceLost, kSmallerTiles}, {Symptom::kOutOfMemory, kSmallerTiles}}};
  return kFormat;
}

}  // namespace vkvet
