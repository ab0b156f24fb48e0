#include "engines/wgpu/log_format.hpp"

#include <map>

#include "base/text/lines.hpp"
#include "engines/logs/driver_names.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostAdapters = 1000;
constexpr std::size_t kMostFields = 32;

// The fields of a structure as Rust prints it for debugging, on one line or on many.
std::map<std::string_view, std::string_view> fields_of(std::string_view body) {
  static const Pattern kField(R"re((\w{1,30}):\s(?|"([^"\n]{0,300})"|(\w{1,30})))re");
  std::map<std::string_view, std::string_view> fields;
  for (const PatternMatch& field : kField.find_all(body, kMostFields)) {
    fields.emplace(field[1], field[2]);
  }
  return fields;
}

std::optional<std::uint32_t> id_of(std::string_view digits) {
  const std::optional<std::uint64_t> number = whole_number(digits);
  return number && *number <= UINT32_MAX ? std::optional(static_cast<std::uint32_t>(*number)) : std::nullopt;
}

Device device_of(std::map<std::string_view, std::string_view> fields) {
  static const std::map<std::string_view, std::string> kTypes{
      {"IntegratedGpu", "integrated"}, {"DiscreteGpu", "discrete"}, {"VirtualGpu", "virtual"}, {"Cpu", "cpu"}};
  Device device{.name = std::string(fields["name"]),
                .vendor_id = id_of(fields["vendor"]),
                .device_id = id_of(fields["device"]),
                .driver_id = driver_calling_itself(fields["driver"])};
  if (const auto type = kTypes.find(fields["device_type"]); type != kTypes.end()) {
    device.type = type->second;
  }
  if (!fields["driver_info"].empty()) {
    device.driver_info = fields["driver_info"];
  }
  return device;
}

// wgpu lists a GPU once for each of its backends.
std::vector<LoggedDevice> read_devices(std::string_view text) {
  static const Pattern kAdapter(R"(AdapterInfo \{([^{}]{1,1000}))");
  std::vector<LoggedDevice> devices;
  for (const PatternMatch& adapter : kAdapter.find_all(text, kMostAdapters)) {
    auto fields = fields_of(adapter[1]);
    const bool is_vulkan = fields["backend"] == "Vulkan" || fields["backend"].empty();
    if (is_vulkan && !fields["name"].empty()) {
      add_device(devices, {.report = {"wgpu", device_of(fields)}});
    }
  }
  return devices;
}

std::vector<ErrorSign> error_signs() {
  using enum Symptom;
  return {
      {Pattern(R"(Unable to find a GPU|No \w{1,20} GPU device found|No suitable (?:graphics )?adapter|)"
               "NoSuitableAdapterFound"),
       kNoDevice, "wgpu found no adapter that it can use.",
       "Install the GPU's Vulkan driver, and check that `vulkaninfo --summary` lists the GPU where the program runs."},
      {Pattern(R"(Each current dispatch group size dimension .{1,60} must be less or equal to)"), kOverLimit,
       "The program asked for more workgroups along one axis than its limits allow. The fault is the program's, not "
       "the driver's.",
       "Update the program, or make its input smaller. Its author can spread the dispatch over two axes."},
      {Pattern(R"(Buffer size (\d{1,19}) is greater than the maximum buffer size \((\d{1,19})\))"), kBufferTooLarge},
      {Pattern(R"(Buffer binding \d{1,4} range (\d{1,19}) exceeds .{1,40} limit (\d{1,19}))"), kBufferTooLarge},
      // wgpu gives up the whole device when a driver refuses a pipeline.
      {Pattern(
           R"(create_(?:compute|render)_pipeline[\s\S]{0,300}?[Pp]arent device is lost|CreateComputePipelineError)"),
       kCompileError},
      {Pattern("^Device lost|Parent device is lost|[Dd]evice (?:is|was|has been) lost"), kDeviceLost},
      {Pattern("wgpu error: Out of Memory|Not enough memory left"), kOutOfMemory},
      {Pattern("wgpu error: Validation Error"), kCrash,
       "wgpu refused one of the program's calls before it reached the driver.",
       "Update the program, and give its author the lines after \"Caused by\"."},
      {Pattern("panicked at "), kCrash},
  };
}

ProgramAdvice any_program() {
  using enum Symptom;
  return {.marker = Pattern("wgpu"),
          .remedies = {{kBufferTooLarge,
                        "Make the input smaller. The program's author can ask for the adapter's own limits, which are "
                        "often higher than wgpu's defaults, or split the buffer."}},
          .trials = {{"another backend (WGPU_BACKEND=dx12 or gl)"}}};
}

}  // namespace

const LogFormat& wgpu_log_format() {
  static const LogFormat kFormat{.engine = "wgpu",
                                 .marker = Pattern("wgpu|AdapterInfo"),
                                 .read_devices = read_devices,
                                 .errors = error_signs(),
                                 .programs = {any_program()}};
  return kFormat;
}

}  // namespace vkvet
