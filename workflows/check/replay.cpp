#include "workflows/check/replay.hpp"

#include <algorithm>

#include "base/core/embedded.hpp"
#include "base/os/files.hpp"
#include "base/text/shell.hpp"
#include "base/text/text.hpp"
#include "compute/reference/judging/written_values.hpp"
#include "probe/capture/reflection.hpp"
#include "quirks/model/setup.hpp"

namespace vkvet {
namespace fs = std::filesystem;

// compute/replay/replay.c.
const EmbeddedFiles& replay_source();

namespace {

// A keyword of replay.c and its values.
using Item = std::vector<std::string>;

template <class... Numbers>
Item item(std::string keyword, Numbers... numbers) {
  return {std::move(keyword), formatted("{}", numbers)...};
}

// Those that the shader uses, in order.
std::vector<Item> binding_items(const reference::Dispatch& dispatch, const capture::ShaderInterface& interface) {
  std::vector<Item> items;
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
      items.push_back(item(use.is_uniform ? "uniform" : "storage", each.set, each.binding, each.array_element,
                           each.buffer, each.offset, each.bytes));
    }
  }
  return items;
}

std::vector<Item> dispatch_items(const fs::path& folder, const ShaderCase& shader_case, const Device& device) {
  const reference::Dispatch& dispatch = shader_case.dispatch;
  const capture::ShaderInterface interface = capture::reflect(shader_case.spirv);
  std::vector<Item> items{item("device", device.vendor_id.value_or(0), device.device_id.value_or(0)),
                          {"shader", folder / kCaseShader, dispatch.entry_point},
                          item("subgroup", dispatch.required_subgroup_size, int{dispatch.allows_varying_subgroup_size}),
                          item("robustness", static_cast<int>(dispatch.robustness))};
  for (const auto& [id, bits] : dispatch.specialisation) {
    if (const auto bytes = interface.constant_bytes.find(id); bytes != interface.constant_bytes.end()) {
      items.push_back(item("constant", id, bytes->second, bits));
    }
  }
  for (const std::uint32_t word : push_constant_words(dispatch)) {
    items.push_back(item("push", word));
  }
  for (std::size_t index = 0; index < dispatch.buffers.size(); ++index) {
    const std::uint64_t address = interface.uses_addresses ? dispatch.buffers[index].device_address : 0;
    items.push_back({"buffer", folder / case_buffer_file(index), std::to_string(address)});
  }
  std::ranges::move(binding_items(dispatch, interface), std::back_inserter(items));
  items.push_back(item("grid", dispatch.grid[0], dispatch.grid[1], dispatch.grid[2]));
  return items;
}

int fraction_bits(const reference::WrittenValue& value) {
  if (!value.float_type) {
    return 0;
  }
  const std::map<reference::ScalarType, int> bits{{reference::ScalarType::kBF16, 7},
                                                  {reference::ScalarType::kF16, 10},
                                                  {reference::ScalarType::kF32, 23},
                                                  {reference::ScalarType::kF64, 52}};
  return bits.contains(*value.float_type) ? bits.at(*value.float_type) : 0;
}

// The wrong value, and the next few that its workgroup writes.
std::vector<Item> expectation_items(const ShaderCase& shader_case, const Capabilities& capabilities,
                                    const reference::Difference& difference) {
  constexpr std::size_t kMostValues = 16;
  if (!difference.workgroup) {
    const std::byte untouched = shader_case.dispatch.buffers[difference.buffer].bytes[difference.offset];
    return {item("expect", difference.buffer, difference.offset, 1, 0, std::to_integer<int>(untouched), 0)};
  }
  const reference::Execution execution =
      reference::execute(reference::Shader(shader_case.spirv), shader_case.dispatch, {.capabilities = capabilities},
                         {&*difference.workgroup, 1});
  std::vector<Item> items;
  // One workgroup alone does not give the values of several that work together.
  if (execution.workgroups.empty() ||
      (execution.workgroups_interact && reference::workgroup_count(shader_case.dispatch.grid) > 1)) {
    return items;
  }
  for (const reference::WrittenBytes& run : execution.workgroups.front().writes) {
    for_each_value(run, [&](const reference::WrittenValue& value) {
      const bool follows = run.buffer == difference.buffer && value.offset >= difference.offset;
      if (follows && value.bound && items.size() < kMostValues) {
        items.push_back(
            item("expect", run.buffer, value.offset, value.bytes, fraction_bits(value), value.bits, *value.bound));
      }
    });
  }
  return items;
}

std::string run_script(const std::vector<Item>& items) {
  std::string script =
      "#!/bin/sh\n"
      "# Builds replay.c, which explains these arguments, and runs the dispatch. CFLAGS can say where Vulkan is.\n"
      "set -e\n"
      "cd \"$(dirname \"$0\")\"\n"
      "${CC:-cc} $CFLAGS replay.c -lvulkan -lm -o replay\n"
      "exec ./replay";
  for (Item words : items) {
    std::ranges::transform(words, words.begin(), shell_quoted);
    script += concat(" \\\n  ", join(words, " "));
  }
  return script + "\n";
}

}  // namespace

std::vector<std::string> replay_command(const fs::path& folder, const ShaderCase& shader_case, const Device& device) {
  std::vector<std::string> command{install_folder() / "bin/vkvet-replay"};
  for (const Item& words : dispatch_items(fs::absolute(folder), shader_case, device)) {
    command.insert(command.end(), words.begin(), words.end());
  }
  return command;
}

void write_reproduction(const fs::path& folder, const ShaderCase& shader_case, const Subject& subject,
                        const std::string& finding, const std::optional<reference::Difference>& difference) {
  std::vector<Item> items = dispatch_items("", shader_case, subject.device);
  const std::vector<Item> expectations =
      difference ? expectation_items(shader_case, subject.capabilities, *difference) : std::vector<Item>();
  items.insert(items.end(), expectations.begin(), expectations.end());
  write_file(folder / "replay.c", replay_source().at("replay.c"));
  write_file(folder / "run.sh", run_script(items));

  std::string report =
      formatted("Device   {}\nDriver   {}\nHost     {} {}\nShader   {}\nFinding  {}\n\n",
                describe(subject.device, subject.setup), subject.device.driver_info.value_or(""),
                subject.device.os.value_or(""), subject.device.kernel.value_or(""), shader_case.name, finding);
  report += "To run the dispatch, with the variables above set: sh run.sh\n";
  if (difference && expectations.empty()) {
    report +=
        "It cannot check the result itself, since the workgroups depend on each other. `vkvet check --case` can.\n";
  }
  if (shader_case.may_reset_gpu) {
    report += "Running it may reset the GPU.\n";
  }
  if (!shader_case.dispatch.buffers.empty()) {
    report += "The .bin files hold the program's own data, such as weights or a prompt.\n";
  }
  write_file(folder / "report.txt", report);
}

}  // namespace vkvet
