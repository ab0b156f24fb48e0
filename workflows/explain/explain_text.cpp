#include <algorithm>

#include "base/json/json_fields.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "workflows/explain/explain.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostShownFailures = 20;

std::string text(const Json& object, const char* key) {
  return object.at(key).is_string() ? printable(object.at(key).get<std::string>()) : "";
}

std::string exact_size(const Json& bytes) {
  const auto value = read_json<std::uint64_t>(bytes);
  return formatted("{} ({} bytes)", format_bytes(value), value);
}

std::string fit_text(const Json& item) {
  static const std::map<std::string, std::string> kHolders{
      {"maxBufferSize", "buffer"}, {"maxMemoryAllocationSize", "allocation"}, {"maxStorageBufferRange", "binding"}};
  std::string lines =
      formatted("\n  {}\n    Its largest tensor takes {}.\n", text(item, "case"), exact_size(item.at("bytes")));
  for (const Json& limit : item.at("limits")) {
    const std::string name = text(limit, "name");
    lines += limit.at("fits").is_null() ? formatted("    The report does not give {}.\n", name)
                                        : formatted("    One {} {} hold it: {} is {}.\n", kHolders.at(name),
                                                    std::string_view(limit.at("fits") == true ? "can" : "cannot"), name,
                                                    exact_size(limit.at("advertised")));
  }
  for (const Json& variant : item.at("variants")) {
    if (!variant.at("obstacle").is_null()) {
      lines += formatted("    Not {}: {}\n", text(variant, "variant"), text(variant, "obstacle"));
    }
  }
  return lines;
}

std::string reported_text(const Json& reported) {
  if (reported.is_null() || (reported.at("tests") == 0 && reported.at("failures").empty())) {
    return "";
  }
  std::string lines = "\n  Reported by ggml, not measured by vkvet";
  lines += reported.at("tests") == 0
               ? ":\n"
               : formatted(": of {} cases, {} passed and {} failed.\n", reported.at("tests").dump(),
                           reported.at("passed").dump(), reported.at("failed").dump());
  for (std::size_t shown = 0; const Json& failure : reported.at("failures")) {
    if (++shown > kMostShownFailures) {
      return lines + "    --json lists more.\n";
    }
    lines += formatted("    {}: {}\n", text(failure, "outcome"),
                       text(failure, failure.at("test").is_null() ? "detail" : "test"));
    if (!failure.at("test").is_null() && !text(failure, "detail").empty()) {
      lines += formatted("      {}\n", text(failure, "detail"));
    }
    const auto rules = failure.at("rules").get<std::vector<std::string>>();
    lines +=
        rules.empty() ? "      No known quirk fits it.\n" : formatted("      May be: {}\n", printable(join(rules)));
    if (!failure.at("case").is_null()) {
      lines += formatted("      To test the driver on it: vkvet probe --case {}\n", text(failure, "case"));
    }
  }
  return lines;
}

std::string request_text(const Json& missing) {
  const auto lacks = [&](std::string_view what) {
    return std::ranges::count(missing.get<std::vector<std::string>>(), what) > 0;
  };
  if (lacks("device")) {
    return "\n  The report names no device. Ask for the whole log and the output of `vulkaninfo`.\n";
  }
  if (lacks("driver_version")) {
    return "\n  The report has no driver version. Ask for the output of `vulkaninfo`, or give --driver-version.\n";
  }
  return lacks("limits") ? "\n  The report lists no limits. The whole output of `vulkaninfo` does.\n" : "";
}

std::string settings_text(const Json& env) {
  std::string lines;
  for (const Json& setting : env.at("settings")) {
    lines += formatted("  {}={}\n", text(setting, "name"), text(setting, "value"));
    for (const Json& reason : setting.at("reasons")) {
      lines += formatted("    {}\n", printable(reason.get<std::string>()));
    }
  }
  if (lines.empty()) {
    return "";
  }
  for (const Json& note : env.at("notes")) {
    lines += formatted("  {}\n", printable(note.get<std::string>()));
  }
  return "\nFor llama.cpp and other ggml programs, set:\n" + lines;
}

}  // namespace

std::string explanation_text(const Json& explanation) {
  std::vector<std::string> devices;
  for (const Json& device : explanation.at("devices")) {
    // Every rule may apply to a device that has no name, which tells nobody anything.
    std::string& lines = devices.emplace_back(text(device.at("device"), "name").empty() ? "An unnamed device\n"
                                                                                        : text(device, "policy_text"));
    for (const Json& item : device.at("cases")) {
      lines += fit_text(item);
    }
    lines += reported_text(device.at("reported")) + request_text(device.at("missing"));
  }
  return join(devices, "\n") + settings_text(explanation.at("ggml_env"));
}

}  // namespace vkvet
