#include "workflows/check/replay_files.hpp"

#include <algorithm>
#include <set>

#include "base/core/embedded.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "probe/capture/reflection.hpp"
#include "quirks/layer/masking/masking.hpp"
#include "quirks/model/feature.hpp"

namespace vkvet {
namespace fs = std::filesystem;

// The files of compute/replay.
const EmbeddedFiles& replay_sources();

namespace {

std::string pipeline_lines(const ShaderCase& shader_case, const capture::ShaderInterface& interface) {
  const reference::Dispatch& dispatch = shader_case.dispatch;
  std::set<std::string_view> extensions;
  for (const std::string_view feature : layer::declared_features(shader_case.spirv)) {
    extensions.insert(find_feature_or_wider(feature)->extension);
  }
  extensions.erase("");
  std::string lines;
  for (const std::string_view extension : extensions) {
    lines += formatted("extension {}\n", extension);
  }
  lines += formatted("robustness {}\nentry_point {}\nsubgroup_size {}\n", static_cast<int>(dispatch.robustness),
                     printable(dispatch.entry_point), dispatch.required_subgroup_size);
  lines += dispatch.allows_varying_subgroup_size ? "varying_subgroup_size\n" : "";
  lines += dispatch.requires_full_subgroups ? "full_subgroups\n" : "";
  for (const auto& [id, bits] : dispatch.specialisation) {
    if (const auto bytes = interface.constant_bytes.find(id); bytes != interface.constant_bytes.end()) {
      lines += formatted("constant {} {} {}\n", id, bytes->second, bits);
    }
  }
  return lines;
}

// Those that the shader uses, in order. A shader that is only compiled has them in its layout all the same.
std::string binding_lines(const reference::Dispatch& dispatch, const capture::ShaderInterface& interface) {
  std::string lines;
  for (const auto& [point, use] : interface.bindings) {
    std::vector<reference::Binding> elements;
    std::ranges::copy_if(dispatch.bindings, std::back_inserter(elements), [&](const reference::Binding& binding) {
      return binding.set == point.set && binding.binding == point.binding;
    });
    std::ranges::sort(elements, {}, &reference::Binding::array_element);
    if (elements.empty()) {
      elements.push_back({.set = point.set, .binding = point.binding});
    }
    for (const reference::Binding& each : elements) {
      lines += formatted("{} {} {} {} {} {} {}\n", use.is_uniform ? "uniform" : "storage", each.set, each.binding,
                         each.array_element, each.buffer, each.offset, each.bytes);
    }
  }
  return lines;
}

// compute/replay/description.c explains the keywords.
std::string description_of(const ShaderCase& shader_case, const Device& device) {
  const reference::Dispatch& dispatch = shader_case.dispatch;
  const capture::ShaderInterface interface = capture::reflect(shader_case.spirv);
  std::string lines = formatted("device {:#x} {:#x} {:#x}\n", device.vendor_id.value_or(0),
                                device.device_id.value_or(0), device.driver_version.value_or(0));
  lines += pipeline_lines(shader_case, interface);
  for (const std::uint32_t word : push_constant_words(dispatch)) {
    lines += formatted("push {}\n", word);
  }
  for (const reference::Buffer& buffer : dispatch.buffers) {
    lines += formatted("buffer {:#x}\n", interface.uses_addresses ? buffer.device_address : 0);
  }
  lines += binding_lines(dispatch, interface);
  return lines + formatted("grid {} {} {}\n", dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]);
}

template <class Item>
void write_array(const fs::path& file, const std::vector<Item>& items) {
  write_file(file, {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)});
}

}  // namespace

void write_replay_files(const fs::path& folder, const ShaderCase& shader_case, const Device& device,
                        const ExpectedValues& expected) {
  write_shader_case(folder, shader_case);
  write_file(folder / "replay.txt", description_of(shader_case, device));
  write_array(folder / "checks.bin", expected.checks);
  for (const auto& [index, bytes] : expected.buffers) {
    write_array(folder / formatted("buffer-{}.expected.bin", index), bytes);
  }
}

std::string replay_source() {
  std::string source(replay_sources().at("replay.h"));
  for (const auto& [name, text] : replay_sources()) {
    source += name.ends_with(".c") ? concat("\n", text) : "";
  }
  std::vector<std::string_view> lines = split(source, '\n');
  std::erase_if(lines, [](std::string_view line) {
    return line == "#pragma once" || line == "#include \"replay.h\"" || line.starts_with("/* NOLINT");
  });
  return join(lines, "\n");
}

}  // namespace vkvet
