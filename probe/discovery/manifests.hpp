#pragma once

#include <filesystem>
#include <optional>
#include <vector>

namespace vkvet {

using Manifests = std::vector<std::filesystem::path>;

// The manifests that --driver named, as files or folders of them. Throws InputError for one that is no manifest.
Manifests named_manifests(const Manifests& named);

// The manifests that VK_DRIVER_FILES puts in place of the search, if it is set.
std::optional<Manifests> manifests_from_environment();

// The manifests where the Vulkan loader looks for them on Linux.
Manifests installed_manifests();

// The program that a manifest names as "vkvet_launcher", absolute or beside itself. Workers for its driver are started
// through it, as `LAUNCHER WORKER ARGUMENT...`, which lets one probe reach drivers that each need their own
// environment.
std::optional<std::filesystem::path> launcher_of(const std::filesystem::path& manifest);

}  // namespace vkvet
