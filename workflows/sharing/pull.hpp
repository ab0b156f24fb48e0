#pragma once

#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {

struct PulledPolicy {
  bool changed = false;  // Whether the server had something new.
  SnapshotContents contents;
};

// Fetches the policy of the server at `url`, which may end in /policy.db, and merges it into this machine's. A download
// that is damaged or too new throws InputError and changes nothing.
PulledPolicy pull_policy(std::string_view url, const std::filesystem::path& folder);

}  // namespace vkvet
