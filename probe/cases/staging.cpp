#include "probe/cases/staging.hpp"

#include <algorithm>
#include <cstring>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::uint64_t kWordBytes = sizeof(std::uint32_t);
constexpr std::uint64_t kAddressBytes = sizeof(std::uint64_t);

struct PushedAddress {
  std::uint64_t at = 0;  // In the push constants.
  std::uint32_t buffer = 0;
  std::uint64_t offset = 0;
};

std::vector<PushedAddress> pushed_addresses(const reference::Dispatch& dispatch) {
  std::vector<PushedAddress> found;
  for (std::uint64_t at = 0; at + kAddressBytes <= dispatch.push_constants.size(); at += kAddressBytes) {
    std::uint64_t address = 0;
    std::memcpy(&address, &dispatch.push_constants[at], kAddressBytes);
    const auto buffer = std::ranges::find_if(dispatch.buffers, [&](const reference::Buffer& each) {
      return each.device_address != 0 && address - each.device_address < each.bytes.size();
    });
    if (buffer != dispatch.buffers.end()) {
      const auto index = static_cast<std::uint32_t>(buffer - dispatch.buffers.begin());
      found.push_back({.at = at, .buffer = index, .offset = address - buffer->device_address});
    }
  }
  return found;
}

bool uses_addresses(const Reflection& reflection) {
  return reflection.by_address.reads || reflection.by_address.writes;
}

std::uint64_t descriptor_count(const reference::Dispatch& dispatch, const ReflectedBinding& used) {
  const std::vector<reference::Binding> bound = bound_to(dispatch, used);
  if (used.descriptors != 0 || bound.empty()) {
    return std::max<std::uint64_t>(used.descriptors, 1);
  }
  return bound.back().array_element + 1;
}

struct Reach {
  StagedCase::View view;
  MemoryAccess access;
};

bool reads_what_is_written(std::span<const Reach> reaches) {
  return std::ranges::any_of(reaches, [&](const Reach& reader) {
    return reader.access.reads && std::ranges::any_of(reaches, [&, read = reader.view](const Reach& writer) {
             const StagedCase::View& written = writer.view;
             return writer.access.writes && written.buffer == read.buffer &&
                    written.offset < read.offset + read.bytes && read.offset < written.offset + written.bytes;
           });
  });
}

}  // namespace

StagedBuffers::StagedBuffers(const CaseSize& size) : size_(&size) {
  for (const CaseBuffer& buffer : size.buffers) {
    const auto file =
        std::make_shared<MappedFile>(MappedFile::create(folder() / case_buffer_file(contents_.size()), buffer.bytes));
    std::ranges::copy(buffer.contents().bytes, file->bytes().begin());
    contents_.push_back({file->bytes(), file});
  }
}

ShaderCase StagedBuffers::filled(const CaseDispatch& dispatch) const {
  constexpr std::uint64_t kOtherSeries = 1;
  ShaderCase filled = dispatch.with_contents(contents_);
  const auto& shader = dispatch.variant().shader;
  const bool has_addresses = shader && uses_addresses(reflect_shader(*shader, filled.dispatch));
  const std::vector<PushedAddress> pushed = has_addresses ? pushed_addresses(filled.dispatch) : decltype(pushed)();
  for (reference::Buffer& buffer : filled.dispatch.buffers) {
    buffer.device_address = 0;
  }
  for (const auto [at, buffer, offset] : pushed) {
    filled.dispatch.buffers[buffer].device_address = made_up_address(buffer, kOtherSeries);
    const std::uint64_t address = filled.dispatch.buffers[buffer].device_address + offset;
    std::memcpy(&filled.dispatch.push_constants[at], &address, kAddressBytes);
  }
  return filled;
}

std::string find_unbound(const reference::Dispatch& dispatch, const Reflection& reflection) {
  for (const ReflectedBinding& used : reflection.bindings) {
    if (const std::uint64_t count = descriptor_count(dispatch, used); bound_to(dispatch, used).size() < count) {
      return formatted("the shader uses {} at binding {} of set {}, and the case binds {}", count_of(count, "buffer"),
                       used.binding, used.set, bound_to(dispatch, used).size());
    }
  }
  return "";
}

StagedCase stage_pipeline(const CaseDispatch& dispatch, const Reflection& reflection, const DeviceNeeds& needs) {
  const reference::Dispatch& given = dispatch.dispatch();
  const CaseFolder& folder = *dispatch.folder;
  ForeignShader shader{.spirv = dispatch.variant().spirv,
                       .entry_point = given.entry_point,
                       .allows_varying_subgroup_size = given.allows_varying_subgroup_size};
  shader.push_constants.resize((reflection.push_bytes + kWordBytes - 1) / kWordBytes);
  for (const ReflectedConstant& constant : reflection.constants) {
    if (given.specialisation.contains(constant.id)) {
      shader.constants.push_back({constant.id, constant.type->bytes(), constant.bits});
    }
  }
  for (const ReflectedBinding& used : reflection.bindings) {
    const std::uint64_t count = descriptor_count(given, used);
    for (std::uint32_t element = 0; element < count; ++element) {
      shader.descriptors.push_back({used.set, used.binding, element, used.is_uniform});
    }
  }
  return {.name = folder.variants.size() > 1 ? concat(folder.name, "/", dispatch.variant().name) : folder.name,
          .shader = std::move(shader),
          .subgroup_size = given.required_subgroup_size,
          .full_subgroups = needs.full_subgroups,
          .enable = {needs.enable.begin(), needs.enable.end()}};
}

void stage_dispatch(StagedCase& staged, const reference::Dispatch& dispatch, const Reflection& reflection,
                    const StagedBuffers& buffers) {
  staged.folder = buffers.folder();
  staged.grid.assign(dispatch.grid.begin(), dispatch.grid.end());
  const std::size_t pushed_words = staged.shader.push_constants.size();
  staged.shader.push_constants = push_constant_words(dispatch);
  staged.shader.push_constants.resize(pushed_words);

  std::vector<Reach> reaches;
  for (const ReflectedBinding& used : reflection.bindings) {
    for (const reference::Binding& binding : bound_to(dispatch, used)) {
      staged.views.push_back({static_cast<std::uint32_t>(binding.buffer), binding.offset, binding.bytes});
      reaches.push_back({staged.views.back(), used.access});
    }
  }
  for (const auto [at, buffer, offset] : pushed_addresses(dispatch)) {
    const std::uint64_t bytes = dispatch.buffers[buffer].bytes.size();
    if (at + kAddressBytes <= pushed_words * kWordBytes) {
      staged.shader.address_words.push_back(static_cast<std::uint32_t>(at / kWordBytes));
      staged.views.push_back({buffer, offset, bytes - offset});
      reaches.push_back({{.buffer = buffer, .bytes = bytes}, reflection.by_address});
    }
  }
  for (const reference::Buffer& buffer : dispatch.buffers) {
    staged.buffers.push_back({.file = case_buffer_file(staged.buffers.size()), .bytes = buffer.bytes.size()});
  }
  for (const auto& [view, access] : reaches) {
    staged.buffers[view.buffer].is_written |= access.writes;
  }
  staged.reads_its_output = reads_what_is_written(reaches);
}

void take_output(ShaderCase& filled, const StagedCase& staged) {
  const auto file = std::make_shared<MappedFile>(MappedFile::open(staged.output_file()));
  filled.storage.push_back(file);
  filled.recorded_output.emplace();
  std::span<const std::byte> rest = file->bytes();
  for (const StagedCase::Buffer& buffer : staged.buffers) {
    const std::uint64_t bytes = buffer.is_written ? buffer.bytes : 0;
    filled.recorded_output->push_back(rest.first(bytes));
    rest = rest.subspan(bytes);
  }
}

}  // namespace vkvet
