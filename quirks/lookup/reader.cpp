#include "quirks/lookup/reader.hpp"

#include "base/os/host/host.hpp"
#include "quirks/lookup/format_1.hpp"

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

// What the file knows of a driver build in one set-up.
struct StoredBuild {
  Evidence evidence;  // Empty if it was not probed.
  std::vector<Fault> inherited;
};

// Damage to an index looks like a device that was never probed. The first rows are all of one machine's file.
void expect_no_row_of(Database& database, const std::string& build) {
  const char* unindexed =
      "SELECT 1 FROM (SELECT build FROM builds NOT INDEXED ORDER BY rowid LIMIT 32) WHERE build = ?";
  expect_intact(database.query(unindexed, {build}).empty());
}

StoredBuild read_build(Database& database, const Device& device, const Setup& setup) {
  const std::string key = build_key(device, setup);
  const std::string lineage = lineage_key(device, setup);
  const std::string position = version_position(device);
  std::optional<Evidence> evidence = read_evidence(database, key);
  if (!evidence) {
    expect_no_row_of(database, key);
  }
  const auto rows =
      database.query("SELECT faults FROM versions WHERE lineage = ? AND position <= ? ORDER BY position DESC LIMIT 1",
                     {lineage, position});
  if (rows.empty()) {
    expect_intact(!evidence);
    return {};
  }
  const VersionFaults version = decode_version_faults(rows[0][0]);
  // The checksums cover the records, not the indexes that led to them.
  expect_intact(version.lineage == lineage && (evidence ? version.position == position : version.position <= position));
  return {std::move(evidence).value_or(Evidence()), version.inherited_at(position)};
}

std::vector<Setup> stored_setups_extended_by(Database& database, const Subject& subject) {
  std::vector<Setup> setups;
  if (subject.setup.empty()) {
    return setups;
  }
  for (const Database::Row& row :
       database.query("SELECT DISTINCT setup FROM versions WHERE base = ?", {lineage_key(subject.device, {})})) {
    if (Setup stored = decode_setup(row[0]); extends(subject.setup, stored)) {
      setups.push_back(std::move(stored));
    }
  }
  std::ranges::sort(setups);
  return setups;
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

std::optional<Evidence> read_evidence(Database& database, const std::string& build_key) {
  const auto rows = database.query("SELECT evidence FROM builds WHERE build = ? LIMIT 1", {build_key});
  if (rows.empty()) {
    return std::nullopt;
  }
  Evidence evidence = decode_evidence(rows[0][0]);
  expect_intact(evidence.key() == build_key);
  return evidence;
}

Policy read_policy(const std::filesystem::path& path, const Subject& subject) {
  Database database(path, Database::Mode::kSnapshot);
  if (database.format() < kPolicyFormatVersion) {
    return derive_policy_among(subject, read_format_1_rules(database, "effective"), read_format_1_builds(database));
  }
  const std::vector<Rule> rules = decode_rules(read_rules_row(database, "effective"));
  StoredBuild own = read_build(database, subject.device, subject.setup);
  for (const Setup& setup : stored_setups_extended_by(database, subject)) {
    const StoredBuild plainer = read_build(database, subject.device, setup);
    inherit_from_setup(own.inherited, plainer.evidence, plainer.inherited);
  }
  return derive_policy(subject, rules, own.evidence, own.inherited);
}

}  // namespace vkvet
