#include "engines/ggml/logs/banner.hpp"

#include "base/text/lines.hpp"
#include "engines/logs/driver_names.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace {

// The name ends at the bracket that holds a driver's name. It has brackets of its own, and other text may follow.
Device device_of(std::string_view description) {
  for (std::size_t open = description.find(" ("); open != std::string_view::npos;
       open = description.find(" (", open + 1)) {
    const std::string_view rest = description.substr(open + 2);
    const std::optional<std::uint32_t> driver = driver_calling_itself(text_before(rest, ')'));
    const bool is_cut = !contains(rest, ")");
    if (driver || is_cut) {
      return {.name = std::string(trimmed(description.substr(0, open))), .driver_id = driver};
    }
  }
  // A driver that we do not know may still call itself one.
  const std::size_t last = description.rfind(" (");
  return {.name =
              std::string(lower_case(description).ends_with(" driver)") ? description.substr(0, last) : description)};
}

// A banner tells what ggml will use. A zero may be its own choice or a user's variable, so it says nothing of the
// driver.
void set_feature(LoggedDevice& device, std::string_view name, bool is_on) {
  if (is_on) {
    device.report.capabilities.features[std::string(find_feature(name)->member)] = true;
  } else {
    device.features_off.emplace(name);
  }
}

// The warp size is left out, since ggml picks it for some GPUs.
void add_field(LoggedDevice& device, std::string_view name, std::string_view value) {
  if (name == "fp16" || name == "bf16") {
    set_feature(device, name, value != "0");
  } else if (name == "int dot") {
    set_feature(device, "int_dot", value != "0");
  } else if (name == "matrix cores" && (value == "none" || contains(value, "_coopmat"))) {
    set_feature(device, "coopmat", value != "none");  // The NV extension depends on the KHR one.
    set_feature(device, "coopmat2", value.starts_with("NV_coopmat2"));
  } else if (name == "shared memory" && whole_number(value)) {
    device.report.capabilities.limits["maxComputeSharedMemorySize"] = *whole_number(value);
  } else if (name == "uma" && value == "1") {
    device.report.device.type = "integrated";
  }
}

}  // namespace

LoggedDevice read_ggml_banner(std::string_view description, std::string_view fields) {
  LoggedDevice device{.report = {"ggml", device_of(trimmed(description))}};
  for (const std::string_view field : split(fields, '|')) {
    if (const std::size_t colon = field.find(':'); colon != std::string_view::npos) {
      add_field(device, trimmed(field.substr(0, colon)), trimmed(field.substr(colon + 1)));
    }
  }
  return device;
}

}  // namespace vkvet
