#include "engines/wgpu/log_format.hpp"

#include <map>

#include "base/text/lines.hpp"
#include "engines/logs/common_errors.hpp"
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
               "NoSuitableAdapterFound|No (?:possible )?adapter (?:found|available)"),
       kNoDevice, "wgpu found no adapter that it can use.", kInstallDriver},
      {Pattern(R"(Each current dispatch group size dimension .{1,60} must be less or equal to)"), kOverLimit,
       "The program asked for more workgroups along one axis than its limits allow. The fault is the program's, not "
       "the driver's.",
       "Update the program, or make its input smaller. Its author can spread the dispatch over two axes."},
      {Pattern(R"(Buffer size (\d{1,19}) is greater than the maximum buffer size \((\d{1,19})\))"), kBufferTooLarge},
      {Pattern(R"(Buffer binding \d{1,4} range (\d{1,19}) exceeds .{1,40} limit (\d{1,19}))"), kBufferTooLarge},
      {Pattern(R"(BufferTooBig(?:\((\d{1,19})\))?)"), kBufferTooLarge},
      {Pattern(R"((?:No pool handles allocation|can't allocate buffer) of size:? (\d{1,19}))"), kBufferTooLarge},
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
  constexpr std::string_view kValidate =
      "Run a debug build of the newest version with the Vulkan SDK installed, which turns on the validation layer and "
      "shows an invalid shader or call.";
  return {
      .full_log = "RUST_LOG=info and RUST_BACKTRACE=1",
      .remedies =
          {{kBufferTooLarge,
            "Make the batch or the input smaller. The program's author can ask for the adapter's own limits, which are "
            "often higher than wgpu's defaults, or split the buffer."},
           {kNoDevice, "Set WGPU_BACKEND=vulkan and RUST_LOG=info, whose log says why an adapter is left out."},
           {kWrongGpu, "Set WGPU_ADAPTER_NAME to a part of the GPU's name, or WGPU_POWER_PREF=high."},
           {kWrong, kValidate},
           {kCrash, kValidate},
           {kHang, kValidate},
           {kSlow,
            "Time a release build, with timestamp queries around the pass and the read-back apart. Only "
            "staging buffers should be mappable."}},
      .trials = {{"the Vulkan backend", "another backend (WGPU_BACKEND=dx12 or gl)",
                  Pattern(R"((?i)WGPU_BACKEND=|\b(?:dx|d3d)12 (?:backend|works|is fine)|and (?:dx|d3d)12)")}}};
}

}  // namespace

const LogFormat& wgpu_log_format() {
  static const LogFormat kFormat{
      .engine = "wgpu",
      .marker = Pattern(R"((?i)wgpu|AdapterInfo|wgsl|\bnaga\b|cubecl|\bburn[-_:]|\bvello\b)"),
      .read_devices = read_devices,
      .errors = error_signs(),
      .programs = {any_program()}};
  return kFormat;
}

}  // namespace vkvet
