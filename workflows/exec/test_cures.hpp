#pragma once

// The cures that `doctor` found with an engine's own tests. They are stored with its runs, and are handed on here as
// saved settings.

#include "quirks/policy/policy.hpp"
#include "workflows/exec/settings_store.hpp"

namespace vkvet {

// Those of the policy's driver build, and those of other builds for tests that have not run on this one, without any
// that the user has dropped.
std::vector<SavedSettings> cures_from_engine_tests(const std::filesystem::path& data_folder, const Policy& policy);

// Withholds one of them until the tests find it again.
void drop_test_cure(const std::filesystem::path& data_folder, const std::string& id);

}  // namespace vkvet
