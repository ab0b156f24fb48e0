#include "engines/ncnn/log_format.hpp"

#include "base/core/strings.hpp"
#include "engines/logs/common_errors.hpp"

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
      {Pattern(R"(vkCreateInstance failed -(?:9|3)\b|vkEnumeratePhysicalDevices failed -3\b)"), kNoDevice, kNoDriver,
       kInstallDriver},
      {Pattern(R"(vkEnumeratePhysicalDevices failed 5\b)"), kNoDevice,
       "Something between the program and the driver cuts the list of GPUs short, most often an old version of AMD's "
       "switchable-graphics layer.",
       "Set DISABLE_LAYER_AMD_SWITCHABLE_GRAPHICS_1=1, or update the driver of each GPU."},
      {Pattern("(?i)invalid gpu\\b|no vulkan device|make sure you have a Vulkan compatible GPU"), kNoDevice},
      {Pattern(R"(vkCreateComputePipelines failed -\d|compile spir-v module failed)"), kCompileError},
      {Pattern(R"(layer \w{1,60} not exists or registered|param is too old|_wfopen \S{1,300} failed)"), kProgramError,
       "The program cannot find or read its model. The GPU has no part in it.",
       "Check the model's name and folder, and that it was converted for this version of ncnn."},
      {Pattern(R"(vk\w{1,40} failed \(?-4\b|(?i:vk ?(?:Queue ?Submit|Wait ?For ?Fences) failed)(?! \(?-))"),
       kDeviceLost},
      {Pattern(R"(vk\w{1,40} failed \(?-[12]\b|(?i:vkAllocateMemory ?(?:fai|error)))"), kOutOfMemory},
  };
}

constexpr std::string_view kSmallerInput =
    "Give the GPU less at a time: a smaller image or input, smaller tiles if the program has them, and one job.";

constexpr std::string_view kListedGpu =
    "Leave the GPU's id (-g) unset, or give one of the numbers in the program's log.";

// A program that its reporter wrote, and so can change.
ProgramAdvice own_network() {
  using enum Symptom;
  return {
      .markers = {.form = Pattern(R"(## how to reproduce \|)"),
                  .name = Pattern("(?i)ncnn::|use_vulkan_compute|benchncnn|pnnx|2ncnn|yolo|squeezenet"),
                  .lines = Pattern(R"((?i)(?<!-)\bncnn(?![ -]vulkan))")},
      .cpu_run = "use_vulkan_compute = false",
      .operation_test = {"compare each blob with the CPU's, and send the first layer that differs with its model",
                         "layer by layer"},
      .remedies = {{kNoDevice,
                    "Build ncnn with -DNCNN_VULKAN=ON, set use_vulkan_compute before load_param, and see that "
                    "get_gpu_count() is above 0."},
                   {kWrongGpu, "Pass the GPU's number in ncnn's log to set_vulkan_device, before load_param."},
                   {kDeviceLost, kSmallerInput},
                   {kOutOfMemory, kSmallerInput},
                   {kCrash,
                    "Run the newest benchncnn on that GPU. If it passes, see that your code sets the options before "
                    "load_param, and frees every Net before the GPU instance."},
                   {kSlow,
                    "Time it after a warm-up, in a build with -DNCNN_BENCHMARK=ON, which shows each layer's time. A "
                    "layer without Vulkan code runs on the CPU, and small networks are often faster there."}},
      .trials = {{"f16", "the use_fp16 options off", Pattern(R"((?i)fp16(?:_\w{1,12})?(?![\w/-]{0,12}=\d))")},
                 optional_path("image storage", "use_image_storage off", R"((?i)image.storage = true|VkImageMat)"),
                 optional_path("int8", "the model without int8", R"((?i)int8(?![\w/-]{0,12}=\d))"),
                 {.path = "cooperative matrices",
                  .change = "use_cooperative_matrix off",
                  .words = Pattern("(?i)cooperative.matri")}}};
}

// They go on after a lost device or a failed allocation, and write a black image.
ProgramAdvice upscalers() {
  using enum Symptom;
  constexpr std::string_view kSmallerTiles =
      "Give the GPU less at a time: set the tile size by hand, to 100 and then 32 (-t 100, or in the app's settings).";
  constexpr std::string_view kPickGpu =
      "Set a small tile size by hand (-t 32), and the GPU's id (-g) to the number that the log gives the strongest "
      "GPU.";
  return {
      .markers = {.name = Pattern("(?i)upscayl|video2x|waifu2x|chainner|real-?(?:esrgan|cugan|sr)|srmd|upscal|超分")},
      .remedies = {{kNoDevice, kListedGpu},
                   {kDeviceLost, kSmallerTiles},
                   {kOutOfMemory, kSmallerTiles},
                   {kWrongGpu, kPickGpu},
                   {kWrong, kPickGpu},
                   {kCrash, kPickGpu},
                   {kHang, kPickGpu},
                   {kSlow, kPickGpu},
                   {kUnclear, kPickGpu}}};
}

// A ready-made tool. They share their options, but not all have tiles.
ProgramAdvice any_tool() {
  using enum Symptom;
  constexpr std::string_view kPickGpu =
      "Set the GPU's id (-g) to the number that the log gives the strongest GPU, and try a smaller input in one job "
      "(-j 1:1:1).";
  return {.markers = {.name = Pattern(R"((?i)\b(?:rife|dain|cain|ifrnet|zimage|flowframes)\b)")},
          .remedies = {{kNoDevice, kListedGpu},
                       {kDeviceLost, kSmallerInput},
                       {kOutOfMemory, kSmallerInput},
                       {kWrongGpu, kPickGpu},
                       {kWrong, kPickGpu},
                       {kCrash, kPickGpu},
                       {kHang, kPickGpu},
                       {kSlow, kPickGpu}}};
}

}  // namespace

const LogFormat& ncnn_log_format() {
  static const LogFormat kFormat{
      .engine = "ncnn",
      .marker = Pattern(
          R"((?i)ncnn|ConvolutionDepthWise|upscayl|video2x|waifu2x|chainner|real-?(?:esrgan|cugan|sr)|invalid gpu device|vk(?:QueueSubmit|WaitForFences|AllocateMemory) failed -\d)"),
      .read_devices = read_devices,
      .errors = error_signs(),
      .programs = {any_tool(), upscalers(), own_network()}};
  return kFormat;
}

}  // namespace vkvet
