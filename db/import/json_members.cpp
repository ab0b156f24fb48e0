#include "db/import/json_members.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text/lines.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostMemoryTypes = 32;  // VK_MAX_MEMORY_TYPES.

const Json::object_t& members(const Json& object) {
  static const Json::object_t kNone;
  return object.is_object() ? object.get_ref<const Json::object_t&>() : kNone;
}

std::string element_text(const Json& element) {
  const std::optional<std::uint64_t> number = number_of(element);
  return number ? std::to_string(*number) : std::string(text_of(element));
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNull;
}

std::string_view text_of(const Json& value) {
  return value.is_string() ? value.get_ref<const std::string&>() : std::string_view();
}

std::optional<std::uint64_t> number_of(const Json& value) {
  if (value.is_number_float()) {  // Some programs write 4096 as 4096.0.
    const auto real = value.get<double>();
    return real >= 0 && real <= 0x1p53 && std::trunc(real) == real ? std::optional(static_cast<std::uint64_t>(real))
                                                                   : std::nullopt;
  }
  return value.is_number_unsigned() ? value.get<std::uint64_t>() : whole_number(text_of(value));
}

void add_property(ReportBuilder& builder, std::string_view name, const Json& value) {
  std::vector<std::string> items;
  if (const auto number = value.is_number() ? number_of(value) : std::nullopt) {
    builder.number(name, *number);
  } else if (value.is_boolean()) {
    builder.number(name, value.get<bool>() ? 1 : 0);
  } else if (value.is_string()) {
    builder.text(name, text_of(value));
  } else if (value.is_array()) {
    std::ranges::transform(value, std::back_inserter(items), element_text);
    builder.list(name, items);
  } else if (value.contains("width")) {
    items = {element_text(member(value, "width")), element_text(member(value, "height"))};
    builder.list(name, items);
  }
}

void add_feature(ReportBuilder& builder, std::string_view name, const Json& value) {
  if (value.is_boolean()) {
    builder.feature(name, value.get<bool>());
  } else if (const auto number = number_of(value); number && *number <= 1) {
    builder.feature(name, *number == 1);
  }
}

void add_properties(ReportBuilder& builder, const Json& structure) {
  for (const auto& [name, value] : members(structure)) {
    if (name == "limits" || name.ends_with("Properties")) {
      for (const auto& [inner_name, inner_value] : members(value)) {
        add_property(builder, inner_name, inner_value);
      }
    } else {
      add_property(builder, name, value);
    }
  }
}

void add_features(ReportBuilder& builder, const Json& structure) {
  for (const auto& [name, value] : members(structure)) {
    add_feature(builder, name, value);
  }
}

void add_extensions(ReportBuilder& builder, const Json& extensions) {
  for (const auto& [name, version] : members(extensions)) {
    builder.extension(name);
  }
  for (const Json& extension : extensions) {
    builder.extension(text_of(member(extension, "extensionName")));
  }
}

void add_memory(ReportBuilder& builder, const Json& memory) {
  const Json& heaps = member(memory, "memoryHeaps");
  std::vector<MemoryType>& types = builder.report().capabilities.memory_types;
  for (const Json& type : member(memory, "memoryTypes")) {
    const auto heap = number_of(member(type, "heapIndex"));
    const auto flags = number_of(member(type, "propertyFlags"));
    if (heap && flags && heaps.is_array() && *heap < heaps.size() && types.size() < kMostMemoryTypes) {
      types.push_back({static_cast<std::uint32_t>(*flags), number_of(member(heaps[*heap], "size")).value_or(0)});
    }
  }
}

}  // namespace vkvet
