#include "quirks/lookup/reader.hpp"

#include "base/os/host/host.hpp"

namespace vkvet {
namespace {

void expect_intact(bool intact) {
  if (!intact) {
    throw FormatError(FormatError::Kind::kDamaged, "it is damaged: a row is missing or misplaced");
  }
}

bool may_exist(const std::filesystem::path& file) {
  std::error_code closed;
  return std::filesystem::status(file, closed).type() != std::filesystem::file_type::not_found;
}

// False only if there is no history, or it is seen to hold none.
bool may_hold_measurements(const std::filesystem::path& data_folder) {
  if (!may_exist(data_folder / "history.db")) {
    return false;
  }
  std::error_code no_log;
  if (std::filesystem::file_size(data_folder / "history.db-wal", no_log) > 0 && !no_log) {
    return true;
  }
  try {
    Database history(data_folder / "history.db", Database::Mode::kGlance);
    return !history.query("SELECT 1 FROM evidence LIMIT 1").empty();
  } catch (const FormatError&) {
    return true;
  }
}

}  // namespace

std::filesystem::path default_policy_file() {
  if (const auto named = path_variable("VKVET_POLICY")) {
    return *named;
  }
  // The installed rules alone would hide what was measured, so a missing or closed file is then an error.
  if (const auto home = find_data_folder(); home && (may_exist(*home / "policy.db") || may_hold_measurements(*home))) {
    return *home / "policy.db";
  }
  return own_module().parent_path() / ".." / "share" / "vkvet" / "policy.db";
}

std::string read_rules_row(Database& database, std::string_view name) {
  auto rows = database.query("SELECT rules FROM rules WHERE name = ? LIMIT 1", {name});
  expect_intact(!rows.empty());
  return std::move(rows[0][0]);
}

Policy read_policy(const std::filesystem::path& path, const Subject& subject) {
  Database database(path, Database::Mode::kSnapshot);
  const std::vector<Rule> rules = decode_rules(read_rules_row(database, "effective"));
  const std::string key = build_key(subject.device, subject.setup);
  const std::string lineage = lineage_key(subject.device, subject.setup);
  auto rows = database.query("SELECT evidence, inherited FROM builds WHERE build = ? LIMIT 1", {key});
  const bool probed = !rows.empty();
  if (!probed) {
    rows = database.query(
        "SELECT evidence, inherited FROM builds WHERE lineage = ? AND position < ? "
        "ORDER BY position DESC, build DESC LIMIT 1",
        {lineage, build_position(subject.device, 0)});
  }
  if (rows.empty()) {
    // Damage to both indexes looks like a device that was never probed. The first rows are all of one machine's file.
    const auto unindexed = database.query(
        "SELECT 1 FROM (SELECT build FROM builds NOT INDEXED ORDER BY rowid LIMIT 32) WHERE build = ?", {key});
    expect_intact(unindexed.empty());
    return derive_policy(subject, rules);
  }
  const Evidence evidence = decode_evidence(rows[0][0]);
  const std::vector<Fault> inherited = decode_faults(rows[0][1]);
  // The checksums cover the records, not the indexes that led to them.
  expect_intact((evidence.key() == key) == probed &&
                lineage_key(evidence.subject.device, evidence.subject.setup) == lineage);
  return probed ? derive_policy(subject, rules, evidence, inherited)
                : derive_policy(subject, rules, {}, faults_handed_on(inherited, evidence));
}

}  // namespace vkvet
