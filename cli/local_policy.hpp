#pragma once

#include "base/os/files.hpp"
#include "base/os/host/host.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {

// current_policy_file(), after catching up with the history: a probe may have died between storing and refreshing.
// A read-only data folder is taken as it is.
inline std::filesystem::path refreshed_policy_file() {
  if (!path_variable("VKVET_POLICY") && History::exists(data_folder()) && is_writable(data_folder())) {
    History history(data_folder());
    refresh_policy(history);
  }
  return current_policy_file();
}

}  // namespace vkvet
