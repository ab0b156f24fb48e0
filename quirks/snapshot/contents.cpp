#include "quirks/snapshot/contents.hpp"

#include "base/core/strings.hpp"
#include "quirks/lookup/format_1.hpp"
#include "quirks/lookup/reader.hpp"
#include "quirks/snapshot/named_errors.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace {

void expect_intact(bool intact, std::string_view problem) {
  if (!intact) {
    throw FormatError(FormatError::Kind::kDamaged, concat("it is damaged: ", problem));
  }
}

bool is_format_1(const Database& database) { return database.format() < kPolicyFormatVersion; }

// A newer vkvet may have added tables, which are ignored.
void check_structure(Database& database) {
  std::vector<std::string> schema;
  for (const Database::Row& row : database.query("SELECT sql FROM sqlite_master WHERE sql NOT NULL")) {
    schema.push_back(row[0]);
  }
  for (const char* statement : kPolicySchema) {
    expect_intact(std::ranges::count(schema, statement) == 1, "its tables are not those of a policy file");
  }
  database.check_integrity();
  for (const char* name : {"effective", "local", "pulled"}) {
    record_body(read_rules_row(database, name));
  }
  const char* unlisted = "SELECT lineage, position FROM builds EXCEPT SELECT lineage, position FROM versions";
  expect_intact(database.query(unlisted).empty(), "a build's version is missing");
}

// One row at a time, so that a large file is never in memory at once.
void for_each_row(Database& database, std::string_view table, std::string_view columns,
                  const std::function<void(const Database::Row&)>& visit) {
  for (const Database::Row& key : database.query(concat("SELECT rowid FROM ", table, " ORDER BY lineage, position"))) {
    const auto rows =
        database.query(concat("SELECT ", columns, " FROM ", table, " WHERE rowid = CAST(? AS INTEGER)"), {key[0]});
    expect_intact(rows.size() == 1, "an index names a row that is not there");
    visit(rows[0]);
  }
}

}  // namespace

void check_snapshot(Database& database) {
  check_structure(database);
  const auto check_records = [](const Database::Row& row) {
    for (const std::string& record : row) {
      record_body(record);
    }
  };
  for_each_row(database, "builds", "evidence", check_records);
  for_each_row(database, "versions", "setup, faults", check_records);
}

std::vector<Rule> read_rules(Database& database, std::string_view name) {
  return is_format_1(database) ? read_format_1_rules(database, name) : decode_rules(read_rules_row(database, name));
}

void for_each_build(Database& database, const std::function<void(const Evidence&)>& visit) {
  if (is_format_1(database)) {
    std::ranges::for_each(read_format_1_builds(database), visit);
    return;
  }
  check_structure(database);
  for_each_row(database, "versions", "setup, faults, lineage, position", [](const Database::Row& row) {
    decode_setup(row[0]);
    const VersionFaults version = decode_version_faults(row[1]);
    expect_intact(version.lineage == row[2] && version.position == row[3], "a record is under another's key");
  });
  for_each_row(database, "builds", "evidence, build, lineage", [&](const Database::Row& row) {
    const Evidence evidence = decode_evidence(row[0]);
    const Subject& subject = evidence.subject;
    expect_intact(
        evidence.last != 0 && row[1] == evidence.key() && row[2] == lineage_key(subject.device, subject.setup),
        "a record is under another's key");
    visit(evidence);
  });
}

std::optional<Evidence> find_build(Database& database, const std::string& build_key) {
  if (!is_format_1(database)) {
    return read_evidence(database, build_key);
  }
  std::vector<Evidence> builds = read_format_1_builds(database);
  const auto found = std::ranges::find(builds, build_key, &Evidence::key);
  return found != builds.end() ? std::optional(std::move(*found)) : std::nullopt;
}

SnapshotContents verify_snapshot(const std::filesystem::path& path, const std::function<void(const Evidence&)>& visit) {
  return naming_errors(path, [&] {
    Database database(path, Database::Mode::kSnapshot);
    SnapshotContents contents;
    for_each_build(database, [&](const Evidence& evidence) {
      ++contents.builds;
      if (visit) {
        visit(evidence);
      }
    });
    contents.rules = read_rules(database, "effective").size();
    return contents;
  });
}

}  // namespace vkvet
