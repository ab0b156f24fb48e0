#pragma once

// What `exec` applies, in words.

#include "workflows/exec/device_plan.hpp"

namespace vkvet {

// "hiding coopmat (denied)", "lowering maxBufferSize to 4096", and so on. `asked` is hidden besides the policy.
std::vector<std::string> describe_restrictions(const Policy& policy, const std::vector<std::string>& asked = {});

// "cure 3fa29c01d7 for ggml programs: GGML_VK_DISABLE_FUSION=1", where `applied` is what takes effect of `saved`.
std::string describe_applied(const SavedSettings& saved, const Settings& applied, const Recipient& recipient);

// One line, which also says if there are no changes.
std::string join_changes(const std::vector<std::string>& changes);

// The section of `vkvet policy` that says how programs follow the policy of one device.
std::string how_to_apply_text(const std::filesystem::path& policy_file, const LocalDevice& device);

}  // namespace vkvet
