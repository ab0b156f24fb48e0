// This machine's policy file.

#include "base/os/files.hpp"
#include "base/os/host/host.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/lookup/reader.hpp"
#include "quirks/snapshot/named_errors.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {

bool has_rules(const std::filesystem::path& path, std::span<const Rule> rules) {
  return naming_errors(path, [&] {
    Database database(path, Database::Mode::kSnapshot);
    return read_rules_row(database, "local") == encode_rules(rules);
  });
}

std::filesystem::path current_policy_file() {
  if (const auto named = path_variable("VKVET_POLICY")) {
    return std::filesystem::absolute(*named);
  }
  std::filesystem::path own = data_folder() / "policy.db";
  const std::filesystem::path installed = install_folder() / "share/vkvet/policy.db";
  const std::vector<Rule> rules = load_rules(data_folder());
  const bool has_own = std::filesystem::exists(own);
  if (const auto& path = has_own ? own : installed; std::filesystem::exists(path) && has_rules(path, rules)) {
    return path;
  }
  SnapshotWriter writer(own);
  if (has_own && writer.started_empty()) {
    throw InputError(own.string() + " is damaged: `vkvet policy` makes it anew from the history");
  }
  writer.set_rules(rules);
  writer.commit();
  return own;
}

Policy policy_from(const std::filesystem::path& path, const Subject& subject) {
  return naming_errors(path, [&] { return read_policy(path, subject); });
}

Policy local_policy(const Subject& subject) { return policy_from(current_policy_file(), subject); }

}  // namespace vkvet
