#pragma once

// A shader case as it was read from its folder: one or more variants, at one or more sizes. See docs/shader-cases.md.

#include "compute/cases/manifest/buffer_reader.hpp"
#include "compute/cases/shader_case.hpp"
#include "compute/reference/shader.hpp"
#include "quirks/model/result.hpp"

namespace vkvet {

struct CaseVariant {
  std::string name;
  std::string hash;  // Of all that decides what it computes, at any size.
  std::vector<std::uint32_t> spirv;
  std::optional<reference::Shader> shader;  // Empty if the SPIR-V is invalid.
  std::vector<std::string> features;        // Those that the manifest names.
  bool reduced_precision = false;
  bool may_reset_gpu = false;
};

struct CaseSize {
  std::string case_id;
  Size size;
  std::optional<Shape> shape;
  std::vector<CaseBuffer> buffers;
  std::vector<reference::Dispatch> dispatches;  // By variant. Their buffers have no contents.
};

struct CaseFolder {
  std::filesystem::path path;
  std::string name;
  std::string family;
  std::optional<double> tolerance;  // How far a variant may be from the first.
  std::vector<CaseVariant> variants;
  std::vector<CaseSize> sizes;
};

// One variant at one size. It points into a CaseFolder.
struct CaseDispatch {
  const CaseFolder* folder = nullptr;
  const CaseSize* size = nullptr;
  std::size_t variant_index = 0;

  const CaseVariant& variant() const { return folder->variants[variant_index]; }
  const reference::Dispatch& dispatch() const { return size->dispatches[variant_index]; }

  // `contents` is contents_of() its size.
  ShaderCase with_contents(std::span<const SharedBytes> contents) const;
  // With no buffers and no workgroups.
  ShaderCase only_compiled() const;
};

// Reads nothing outside the folder, and makes no buffer's contents. Throws InputError, which names the file and the
// field.
CaseFolder read_case_folder(const std::filesystem::path& folder);

std::vector<SharedBytes> contents_of(const CaseSize& size);

// The folder itself if it is a case, or else the cases in it, if any. A case.json stands for its folder.
std::vector<std::filesystem::path> find_case_folders(const std::filesystem::path& folder);

// The same, but it throws InputError if there are none.
std::vector<std::filesystem::path> case_folders_in(const std::filesystem::path& folder);

}  // namespace vkvet
