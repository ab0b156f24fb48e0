#pragma once

#include <filesystem>

namespace vkvet {

// current_policy_file(), after catching up with the history: a probe may have died between storing and refreshing. If
// the data folder is read-only, the file is written in the user's cache. If the history has been emptied, this warns
// on standard error and gives the policy that was last written from it.
std::filesystem::path refreshed_policy_file();

}  // namespace vkvet
