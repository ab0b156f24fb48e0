#include "compute/cases/case_folder.hpp"

#include <algorithm>

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostCases = 4096;

// Also where it is a link that leads nowhere, so that the reader says so.
bool has_manifest(const fs::path& folder) {
  std::error_code unreachable;
  return fs::exists(fs::symlink_status(folder / kCaseManifest, unreachable));
}

}  // namespace

ShaderCase CaseDispatch::with_contents(std::span<const SharedBytes> contents) const {
  ShaderCase filled{
      .name = folder->name, .spirv = variant().spirv, .dispatch = dispatch(), .may_reset_gpu = variant().may_reset_gpu};
  for (std::size_t index = 0; index < contents.size(); ++index) {
    filled.dispatch.buffers[index].bytes = contents[index].bytes;
    filled.storage.push_back(contents[index].owner);
  }
  return filled;
}

ShaderCase CaseDispatch::only_compiled() const {
  ShaderCase compiled = with_contents({});
  compiled.dispatch.buffers.clear();
  compiled.dispatch.bindings.clear();
  compiled.dispatch.grid = {};
  return compiled;
}

std::vector<SharedBytes> contents_of(const CaseSize& size) {
  std::vector<SharedBytes> contents;
  std::ranges::transform(size.buffers, std::back_inserter(contents), [](const auto& each) { return each.contents(); });
  return contents;
}

ShaderCase read_shader_case(const fs::path& folder) {
  const CaseFolder read = read_case_folder(folder);
  if (read.variants.size() > 1 || read.sizes.size() > 1) {
    throw InputError(
        concat(printable(folder.string()), " has several variants or sizes: probe it, and name one result by its id"));
  }
  const CaseSize& size = read.sizes.front();
  ShaderCase shader_case = CaseDispatch{&read, &size}.with_contents(contents_of(size));
  const auto was_recorded = [](const CaseBuffer& buffer) { return buffer.recorded_output != nullptr; };
  if (std::ranges::any_of(size.buffers, was_recorded)) {
    shader_case.recorded_output.emplace();
    for (const CaseBuffer& buffer : size.buffers) {
      shader_case.recorded_output->emplace_back(was_recorded(buffer) ? buffer.recorded_output->bytes()
                                                                     : std::span<std::byte>());
      shader_case.storage.push_back(buffer.recorded_output);
    }
  }
  return shader_case;
}

std::vector<fs::path> find_case_folders(const fs::path& folder) {
  std::error_code unreachable;
  if (folder.filename() == kCaseManifest && fs::exists(folder, unreachable)) {
    return {fs::absolute(folder).parent_path()};
  }
  if (!folder.empty() && has_manifest(folder)) {
    return {folder};
  }
  std::vector<fs::path> folders;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreachable)) {
    if (has_manifest(entry.path())) {
      folders.push_back(entry.path());
    }
    if (folders.size() > kMostCases) {
      throw InputError(formatted("{} has more than the limit of {} cases", printable(folder.string()), kMostCases));
    }
  }
  std::ranges::sort(folders);
  return folders;
}

std::vector<fs::path> case_folders_in(const fs::path& folder) {
  std::vector<fs::path> folders = find_case_folders(folder);
  if (std::error_code unreachable; folders.empty() && !fs::is_directory(folder, unreachable)) {
    throw InputError(formatted("{} is no folder. A shader case is one with a {}, which `vkvet cases --template` writes",
                               printable(folder.string()), kCaseManifest));
  }
  if (folders.empty()) {
    throw InputError(formatted("{} has no {}, and no folder that has one", printable(folder.string()), kCaseManifest));
  }
  return folders;
}

}  // namespace vkvet
