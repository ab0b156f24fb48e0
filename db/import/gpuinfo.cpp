#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "db/import/formats.hpp"
#include "db/import/json_members.hpp"

namespace vkvet {

std::vector<Report> read_gpuinfo(const Json& document) {
  const Json& environment = member(document, "environment");
  if (!environment.contains("reportversion")) {
    return {};
  }
  ReportBuilder builder("gpuinfo");
  builder.report().device.os = os_from_product(text_of(member(environment, "name")));
  add_properties(builder, member(document, "properties"));
  add_features(builder, member(document, "features"));
  add_extensions(builder, member(document, "extensions"));
  add_memory(builder, member(document, "memory"));
  for (const auto& [name, block] : document.get_ref<const Json::object_t&>()) {
    if (name.starts_with("core1")) {
      add_properties(builder, member(block, "properties"));
      add_features(builder, member(block, "features"));
    }
  }
  const Json& extended = member(document, "extended");
  for (const Json& entry : member(extended, "deviceproperties2")) {
    add_property(builder, text_of(member(entry, "name")), member(entry, "value"));
  }
  for (const Json& entry : member(extended, "devicefeatures2")) {
    add_feature(builder, text_of(member(entry, "name")), member(entry, "supported"));
  }
  if (builder.report().device.name.empty()) {
    throw InputError("this VulkanCapsViewer report has no properties.deviceName");
  }
  std::vector<Report> reports;
  reports.push_back(std::move(builder.report()));
  return reports;
}

}  // namespace vkvet
