#include "workflows/exec/local_policy.hpp"

#include "base/os/files.hpp"
#include "base/os/host/host.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {

std::filesystem::path refreshed_policy_file() {
  if (!path_variable("VKVET_POLICY") && History::exists(data_folder()) && is_writable(data_folder())) {
    History history(data_folder());
    refresh_policy(history);
  }
  return current_policy_file();
}

}  // namespace vkvet
