#include "probe/discovery/manifests.hpp"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kMostManifestBytes = 1 << 20;

std::string variable_or(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

// Adds a file, or the JSON files of a folder, unless already there.
void add(const fs::path& place, Manifests& manifests) {
  Manifests files{place};
  if (std::error_code unreadable; fs::is_directory(place, unreadable)) {
    files.assign(fs::directory_iterator(place, unreadable), {});
    std::erase_if(files, [](const fs::path& file) { return file.extension() != ".json"; });
    std::ranges::sort(files);
  }
  for (const fs::path& file : files) {
    if (std::ranges::count(manifests, fs::absolute(file)) == 0) {
      manifests.push_back(fs::absolute(file));
    }
  }
}

Manifests listed_in(std::string_view list) {
  Manifests manifests;
  for (const std::string_view place : split(list, ':')) {
    if (!place.empty()) {
      add(place, manifests);
    }
  }
  return manifests;
}

void check_manifest(const fs::path& file) {
  const std::string text = read_file(file, kMostManifestBytes);
  try {
    if (!parse_json(text).contains(Json::json_pointer("/ICD/library_path"))) {
      throw InputError("it has no ICD.library_path");
    }
  } catch (const InputError& error) {
    throw InputError(formatted("{} is not a Vulkan driver manifest: {}", file.string(), error.what()));
  }
  if (file.extension() != ".json" || file.string().find(':') != std::string::npos) {
    throw InputError(file.string() + ": the Vulkan loader needs a path that ends in .json and has no colon");
  }
}

}  // namespace

Manifests named_manifests(const Manifests& named) {
  Manifests manifests;
  for (const fs::path& place : named) {
    if (place.empty()) {
      throw InputError("--driver was given an empty path");
    }
    add(place, manifests);
  }
  if (manifests.empty()) {
    throw InputError(named.front().string() + " holds no driver manifest");
  }
  std::ranges::for_each(manifests, check_manifest);
  return manifests;
}

std::optional<Manifests> manifests_from_environment() {
  const std::string list = variable_or("VK_DRIVER_FILES", variable_or("VK_ICD_FILENAMES", ""));
  return list.empty() ? std::nullopt : std::optional(listed_in(list));
}

Manifests installed_manifests() {
  const std::string home = variable_or("HOME", "");
  const std::string roots = join(std::vector<std::string>{variable_or("XDG_CONFIG_HOME", home + "/.config"),
                                                          variable_or("XDG_CONFIG_DIRS", "/etc/xdg"), "/etc",
                                                          variable_or("XDG_DATA_HOME", home + "/.local/share"),
                                                          variable_or("XDG_DATA_DIRS", "/usr/local/share:/usr/share")},
                                 ":");
  Manifests manifests = listed_in(variable_or("VK_ADD_DRIVER_FILES", ""));
  for (const std::string_view root : split(roots, ':')) {
    const fs::path folder = fs::path(root) / "vulkan/icd.d";
    if (std::error_code unreadable; !root.empty() && fs::is_directory(folder, unreadable)) {
      add(folder, manifests);
    }
  }
  return manifests;
}

std::optional<fs::path> launcher_of(const fs::path& manifest) {
  const Json document = Json::parse(std::ifstream(manifest), nullptr, false);
  const auto launcher = document.find("vkvet_launcher");
  if (launcher == document.end() || !launcher->is_string()) {
    return std::nullopt;
  }
  return manifest.parent_path() / launcher->get<std::string>();
}

}  // namespace vkvet
