#pragma once

// One dispatch with all that it needs, and its form on disk: a folder with a case.json. See docs/shader-cases.md.

#include <filesystem>
#include <memory>
#include <optional>

#include "compute/reference/dispatch.hpp"

namespace vkvet {

struct ShaderCase {
  std::string name;
  std::vector<std::uint32_t> spirv;
  reference::Dispatch dispatch;  // With a grid of zeros if the shader is only to be compiled.
  // For each buffer, what a driver left in it; empty for one that is only read. None at all if no driver finished.
  std::optional<std::vector<std::span<const std::byte>>> recorded_output;
  bool may_reset_gpu = false;                        // It hung or lost a device when it was recorded.
  std::vector<std::shared_ptr<const void>> storage;  // What the buffers point into.

  bool is_only_compiled() const { return dispatch.grid == reference::Extent{}; }
};

inline constexpr std::string_view kCaseFormat = "vkvet-shader-case";
inline constexpr std::uint32_t kCaseFormatVersion = 1;
inline constexpr std::size_t kCaseHashDigits = 10;
inline constexpr std::size_t kMostCaseBindings = 256;
inline constexpr std::size_t kMostSpirvBytes = 4 << 20;

// The files of a case that write_shader_case() wrote.
inline constexpr const char* kCaseManifest = "case.json";
inline constexpr const char* kCaseShader = "shader.spv";
std::string case_buffer_file(std::size_t buffer);

// The words of a file. Throws InputError, with what the file must be, if it cannot be SPIR-V at all.
std::vector<std::uint32_t> spirv_words(std::span<const std::byte> file);

// Padded with zeros to whole words.
std::vector<std::uint32_t> push_constant_words(const reference::Dispatch& dispatch);

// Its name, and a hash of its contents. Fit to be a file's name.
std::string shader_case_id(const ShaderCase& shader_case);

// Text of a program's as a part of an id or of a file's name.
std::string as_plain_name(std::string_view text);

// Only its owner can enter the folder.
void write_shader_case(const std::filesystem::path& folder, const ShaderCase& shader_case);

// For a case of one variant at one size: see read_case_folder(). Throws InputError, which names the file and the field.
ShaderCase read_shader_case(const std::filesystem::path& folder);

}  // namespace vkvet
