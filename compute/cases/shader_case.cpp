#include "compute/cases/shader_case.hpp"

#include <algorithm>
#include <cctype>

#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

template <class Item>
std::string_view as_text(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

std::string output_file(std::size_t buffer) { return formatted("buffer-{}.recorded.bin", buffer); }

bool has_output(const ShaderCase& shader_case, std::size_t buffer) {
  return shader_case.recorded_output && !shader_case.recorded_output->at(buffer).empty();
}

Json buffers_of(const ShaderCase& shader_case) {
  Json buffers = Json::array();
  for (const reference::Buffer& buffer : shader_case.dispatch.buffers) {
    const std::size_t index = buffers.size();
    buffers.push_back(
        {{"file", case_buffer_file(index)}, {"address", json_fields::write_unsigned(buffer.device_address)}});
    if (has_output(shader_case, index)) {
      buffers.back()["recorded_output"] = output_file(index);
    }
  }
  return buffers;
}

Json manifest_of(const ShaderCase& shader_case) {
  const reference::Dispatch& dispatch = shader_case.dispatch;
  Json json{{"format", kCaseFormat},
            {"version", kCaseFormatVersion},
            {"name", shader_case.name},
            {"shader", kCaseShader},
            {"entry_point", dispatch.entry_point},
            {"subgroup_size", dispatch.required_subgroup_size},
            {"subgroup_size_may_vary", dispatch.allows_varying_subgroup_size},
            {"full_subgroups", dispatch.requires_full_subgroups},
            {"robustness", static_cast<std::uint32_t>(dispatch.robustness)},
            {"grid", dispatch.grid},
            {"may_reset_gpu", shader_case.may_reset_gpu},
            {"buffers", buffers_of(shader_case)},
            {"bindings", Json::array()}};
  for (const reference::Binding& binding : dispatch.bindings) {
    json["bindings"].push_back({{"set", binding.set},
                                {"binding", binding.binding},
                                {"element", binding.array_element},
                                {"buffer", binding.buffer},
                                {"offset", binding.offset},
                                {"bytes", binding.bytes}});
  }
  for (const auto& [id, bits] : dispatch.specialisation) {
    json["constants"][std::to_string(id)] = bits;
  }
  json["push_constants"] = push_constant_words(dispatch);
  return json;
}

}  // namespace

std::string case_buffer_file(std::size_t buffer) { return formatted("buffer-{}.bin", buffer); }

std::vector<std::uint32_t> spirv_words(std::span<const std::byte> file) {
  constexpr std::uint32_t kMagicNumber = 0x07230203;
  if (file.size() > kMostSpirvBytes) {
    throw InputError(concat("must be a SPIR-V file of at most ", format_bytes(kMostSpirvBytes)));
  }
  std::vector<std::uint32_t> words(file.size() / sizeof(std::uint32_t));
  const std::span<std::byte> bytes = std::as_writable_bytes(std::span(words));
  std::ranges::copy(file.first(bytes.size()), bytes.begin());
  if (words.empty() || words.front() != kMagicNumber) {
    throw InputError("must be a binary SPIR-V file, as `glslc SOURCE -o FILE` writes it");
  }
  if (bytes.size() != file.size()) {
    throw InputError("must be a binary SPIR-V file of whole words: this one was cut short, or saved as text");
  }
  return words;
}

std::vector<std::uint32_t> push_constant_words(const reference::Dispatch& dispatch) {
  std::vector<std::uint32_t> words((dispatch.push_constants.size() + sizeof(std::uint32_t) - 1) /
                                   sizeof(std::uint32_t));
  std::ranges::copy(dispatch.push_constants, std::as_writable_bytes(std::span(words)).begin());
  return words;
}

std::string shader_case_id(const ShaderCase& shader_case) {
  std::string contents = dump_json(manifest_of(shader_case)) + content_hash(as_text<std::uint32_t>(shader_case.spirv));
  for (const reference::Buffer& buffer : shader_case.dispatch.buffers) {
    contents += content_hash(as_text(buffer.bytes));
  }
  return concat(as_plain_name(shader_case.name), "-", content_hash(contents).substr(0, kCaseHashDigits));
}

std::string as_plain_name(std::string_view text) {
  constexpr std::size_t kLongest = 80;
  std::string name(text.substr(0, kLongest));
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return name;
}

void write_shader_case(const fs::path& folder, const ShaderCase& shader_case) {
  fs::create_directories(folder);
  fs::permissions(folder, fs::perms::owner_all);
  write_file(folder / kCaseShader, as_text<std::uint32_t>(shader_case.spirv));
  for (std::size_t index = 0; index < shader_case.dispatch.buffers.size(); ++index) {
    write_file(folder / case_buffer_file(index), as_text(shader_case.dispatch.buffers[index].bytes));
    if (has_output(shader_case, index)) {
      write_file(folder / output_file(index), as_text(shader_case.recorded_output->at(index)));
    }
  }
  write_file(folder / kCaseManifest, dump_json(manifest_of(shader_case), 1) + '\n');
}

}  // namespace vkvet
