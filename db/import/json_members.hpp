#pragma once

// What the readers of other tools' JSON share. Their formats drift, so a member of the wrong kind counts as missing.

#include "base/json/json.hpp"
#include "db/import/report_builder.hpp"

namespace vkvet {

// Null if `object` is not an object or has no such member.
const Json& member(const Json& object, std::string_view key);

// Empty if `value` is not a string.
std::string_view text_of(const Json& value);

// A number, also one that is written as a string.
std::optional<std::uint64_t> number_of(const Json& value);

void add_property(ReportBuilder& builder, std::string_view name, const Json& value);
void add_feature(ReportBuilder& builder, std::string_view name, const Json& value);

// Every member of a Vulkan structure, and of the structures within it.
void add_properties(ReportBuilder& builder, const Json& structure);
void add_features(ReportBuilder& builder, const Json& structure);

// [{"extensionName": ...}], or {NAME: version}.
void add_extensions(ReportBuilder& builder, const Json& extensions);

// A VkPhysicalDeviceMemoryProperties.
void add_memory(ReportBuilder& builder, const Json& memory);

}  // namespace vkvet
