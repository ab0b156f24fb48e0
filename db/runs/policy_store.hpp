#pragma once

// The evidence that history.db keeps for each build, and the policy files that are written from it.

#include <vector>

#include "base/os/file.hpp"
#include "db/runs/builds.hpp"
#include "db/store/history.hpp"
#include "quirks/policy/policy.hpp"

namespace vkvet {

// Empty for a build whose runs have no device ids, or are all retracted.
std::optional<Evidence> build_evidence(Connection& db, std::int64_t device_row);

// The evidence of the builds in the device's lineage, and in the set-ups that this one extends: what
// derive_policy_among() and lineage_of() need.
std::vector<Evidence> lineage_evidence(Connection& db, const Device& device, const Setup& setup);

// Shows the evidence of every build to `visit`, a lineage after another.
void for_each_evidence(Connection& db, const std::function<void(Evidence)>& visit);

// What each build of a lineage inherits, by its key. This reads the evidence of them all.
using InheritedFaults = std::map<std::string, std::vector<Fault>>;
InheritedFaults lineage_inheritance(Connection& db, const Build& build);

Policy build_policy(Connection& db, const Build& build, std::span<const Rule> rules, const InheritedFaults& inherited);

// Brings the data folder's policy.db up to date with the history, the rules and what was pulled. It rewrites only the
// records of builds that changed, and nothing if none did. Call it outside a write transaction.
void refresh_policy(History& history);

// For a read-only data folder: whether that would change nothing, and what it would write, in another file.
bool has_current_policy(History& history);
void write_policy_copy(History& history, const std::filesystem::path& file);

// Refreshes that file and reads it, whatever $VKVET_POLICY names, so that no stored failure is missed.
Policy recorded_policy(History& history, const Subject& subject);

// Like refresh_policy(), for the file that a server gives out, which holds only these rules and the history's evidence.
// It costs only as much as has changed, since a file that was replaced is used again: read it under a shared lock.
std::filesystem::path publish_policy(History& history, std::span<const Rule> rules);

std::filesystem::path served_policy_file(const std::filesystem::path& folder);

// Where `pull` keeps a server's policy file, which refresh_policy() merges with the history.
std::filesystem::path pulled_policy_file(const std::filesystem::path& folder);

// Changes whenever the file is replaced or written. Empty if there is none.
std::string file_fingerprint(const std::filesystem::path& file);
std::string file_fingerprint(const FileIdentity& file);

}  // namespace vkvet
