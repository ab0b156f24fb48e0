#include "workflows/exec/local_policy.hpp"

#include <iostream>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/host/host.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// Outlives this process, since `exec` becomes the program that reads the file.
fs::path cache_folder() {
  std::vector<fs::path> candidates;
  if (const auto cache = path_variable("XDG_CACHE_HOME")) {
    candidates.push_back(*cache / "vkvet");
  }
  if (const auto home = path_variable("HOME")) {
    candidates.push_back(*home / ".cache/vkvet");
  }
  for (const fs::path& folder : candidates) {
    std::error_code read_only;
    fs::create_directories(folder, read_only);
    if (is_writable(folder)) {
      return fs::absolute(folder);
    }
  }
  throw std::runtime_error(
      formatted("{} is read-only, and there is no cache folder to write its policy in: set XDG_CACHE_HOME",
                data_folder().string()));
}

fs::path policy_file_from(History& history, History::Access access) {
  if (access == History::Access::kReadWrite) {
    refresh_policy(history);
    return current_policy_file();
  }
  if (has_current_policy(history)) {
    return history.folder() / "policy.db";
  }
  fs::path copy = cache_folder() / formatted("policy-{}.db", content_hash(history.folder().string()));
  write_policy_copy(history, copy);
  return copy;
}

}  // namespace

fs::path refreshed_policy_file() {
  if (path_variable("VKVET_POLICY") || !History::exists(data_folder())) {
    return current_policy_file();
  }
  const fs::path folder = data_folder();
  const History::Access access = History::access_to(folder);
  std::optional<History> history;
  try {
    history.emplace(folder, access);
  } catch (const InputError& error) {
    if (!fs::is_empty(folder / kHistoryFileName) || !fs::exists(folder / "policy.db")) {
      throw;
    }
    std::cerr << "vkvet: warning: " << error.what() << ". Going by the policy that was last written from it.\n";
    return current_policy_file();
  }
  return policy_file_from(*history, access);
}

}  // namespace vkvet
