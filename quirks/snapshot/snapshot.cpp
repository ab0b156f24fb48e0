#include "quirks/snapshot/snapshot.hpp"

#include <algorithm>
#include <map>

#include "base/core/strings.hpp"
#include "base/os/file.hpp"
#include "base/os/files.hpp"
#include "quirks/lookup/reader.hpp"
#include "quirks/snapshot/contents.hpp"
#include "quirks/snapshot/named_errors.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;
using Kind = FormatError::Kind;

// What is at the path that a writer will replace.
enum class Existing { kNothingOfUse, kCurrentFormat, kOlderFormat };

// A file that is not ours to replace is an error.
Existing look_at(const fs::path& path, SnapshotWriter::Start start) {
  try {
    Database database(path, Database::Mode::kSnapshot);
    if (start == SnapshotWriter::Start::kEmpty) {
      return Existing::kNothingOfUse;
    }
    if (database.format() == kPolicyFormatVersion) {
      check_snapshot(database);
      return Existing::kCurrentFormat;
    }
    for_each_build(database, [](const Evidence&) {});
    read_rules(database, "local");
    read_rules(database, "pulled");
    return Existing::kOlderFormat;
  } catch (const FormatError& error) {
    if (error.kind == Kind::kMissing || error.kind == Kind::kNoDatabase || error.kind == Kind::kDamaged) {
      return Existing::kNothingOfUse;
    }
    throw;
  }
}

}  // namespace

struct SnapshotWriter::State {
  explicit State(const fs::path& target) : path(fs::absolute(target)), draft_path(path.string() + ".new") {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  ~State() {
    spare_lock.reset();
    if (lock) {
      draft.reset();
      std::error_code ignored;
      fs::remove(draft_path, ignored);
    }
  }

  // The lock is on a file of its own, since the policy file is another after every commit.
  void wait_for_lock() {
    fs::create_directories(path.parent_path());
    File file = File::open(path.string() + ".lock", Access::kLockFile);
    file.lock(Lock::kExclusive);
    lock = std::move(file);
  }

  bool take_spare() {
    const fs::path spare = spare_of(path);
    spare_lock = File::try_open(spare, Access::kRead);
    if (!spare_lock || !spare_lock->try_lock(Lock::kExclusive) || fs::hard_link_count(spare) != 1) {
      return false;
    }
    replace_file(spare, draft_path);  // Durably, or a power cut could bring it back half edited.
    return true;
  }

  void note_change(const std::string& lineage, const std::string& position) {
    std::string& oldest = oldest_changes.try_emplace(lineage, position).first->second;
    oldest = std::min(oldest, position);
  }

  std::vector<Database::Row> query(const std::string& sql, std::initializer_list<std::string_view> values = {}) {
    try {
      return draft->query(sql, values);
    } catch (const FormatError& error) {
      throw std::runtime_error(concat("cannot write ", path.string(), ": ", error.what()));
    }
  }

  void put_rules(std::string_view name, std::span<const Rule> rules) {
    query("REPLACE INTO rules VALUES(?, ?)", {name, encode_rules(rules)});
  }

  void create_tables() {
    query("PRAGMA application_id = " + std::to_string(kPolicyApplicationId));
    query("PRAGMA user_version = " + std::to_string(kPolicyFormatVersion));
    for (const char* statement : kPolicySchema) {
      query(statement);
    }
    put_rules("local", {});
    put_rules("pulled", {});
  }

  void combine_rules() {
    std::vector<Rule> rules = decode_rules(read_rules_row(*draft, "local"));
    for (Rule& rule : decode_rules(read_rules_row(*draft, "pulled"))) {
      if (std::ranges::count(rules, rule.name, &Rule::name) == 0) {
        rules.push_back(std::move(rule));
      }
    }
    put_rules("effective", rules);
  }

  std::vector<Evidence> builds_at(const std::string& lineage, const std::string& position) {
    std::vector<Evidence> builds;
    for (const auto& row :
         query("SELECT evidence FROM builds WHERE lineage = ? AND position = ?", {lineage, position})) {
      builds.push_back(decode_evidence(row[0]));
    }
    return builds;
  }

  // Works out the faults of each version from `oldest` on. Those of older versions stand as they are.
  void update_versions(const std::string& lineage, const std::string& oldest) {
    query(
        "DELETE FROM versions WHERE lineage = ?1 AND position >= ?2 AND position NOT IN "
        "(SELECT position FROM builds WHERE lineage = ?1 AND position >= ?2)",
        {lineage, oldest});
    std::vector<Fault> older;
    for (const auto& row : query("SELECT faults FROM versions WHERE lineage = ? AND position < ? "
                                 "ORDER BY position DESC LIMIT 1",
                                 {lineage, oldest})) {
      older = decode_version_faults(row[0]).standing;
    }
    for (const auto& row : query("SELECT DISTINCT position FROM builds WHERE lineage = ? AND position >= ? ORDER BY 1",
                                 {lineage, oldest})) {
      const std::vector<Evidence> builds = builds_at(lineage, row[0]);
      const Subject& subject = builds.front().subject;
      VersionFaults version = faults_at_version(older, lineage_of(subject, builds));
      query(
          "INSERT INTO versions VALUES(?1, ?2, ?3, ?4, ?5) "
          "ON CONFLICT(lineage, position) DO UPDATE SET faults = ?5 WHERE faults != ?5",
          {lineage, row[0], lineage_key(subject.device, {}), encode_setup(subject.setup),
           encode_version_faults(version)});
      older = std::move(version.standing);
    }
  }

  fs::path path;
  fs::path draft_path;
  std::optional<File> lock;
  std::optional<File> spare_lock;
  std::optional<Database> draft;
  bool started_empty = true;
  std::map<std::string, std::string> oldest_changes;  // A position, by lineage.
};

SnapshotWriter::SnapshotWriter(const fs::path& path, Start start) : state_(std::make_unique<State>(path)) {
  state_->wait_for_lock();
  fs::remove(state_->draft_path);
  const bool has_spare = start == Start::kFromSpare && state_->take_spare();
  const Existing existing =
      has_spare ? Existing::kCurrentFormat : naming_errors(path, [&] { return look_at(path, start); });
  state_->started_empty = existing == Existing::kNothingOfUse;
  if (existing == Existing::kCurrentFormat && !has_spare) {
    fs::copy_file(path, state_->draft_path);
    fs::permissions(state_->draft_path, fs::perms::owner_write, fs::perm_options::add);
  }
  state_->draft.emplace(state_->draft_path, Database::Mode::kDraft);
  state_->query("BEGIN");
  if (existing != Existing::kCurrentFormat) {
    state_->create_tables();
  }
  if (existing == Existing::kOlderFormat) {
    Database older(path, Database::Mode::kSnapshot);
    for_each_build(older, [&](const Evidence& evidence) { put(evidence); });
    for (const char* name : {"local", "pulled"}) {
      state_->put_rules(name, read_rules(older, name));
    }
  }
}

SnapshotWriter::~SnapshotWriter() = default;

bool SnapshotWriter::started_empty() const { return state_->started_empty; }

void SnapshotWriter::set_rules(std::span<const Rule> rules) { state_->put_rules("local", rules); }

void SnapshotWriter::put(const Evidence& evidence) {
  const auto& [device, setup, capabilities] = evidence.subject;
  const std::string lineage = lineage_key(device, setup);
  const std::string position = version_position(device);
  state_->query("REPLACE INTO builds VALUES(?, ?, ?, ?)",
                {evidence.key(), lineage, position, encode_evidence(evidence)});
  state_->note_change(lineage, position);
}

void SnapshotWriter::erase(const std::string& build_key) {
  for (const auto& row : state_->query("DELETE FROM builds WHERE build = ? RETURNING lineage, position", {build_key})) {
    state_->note_change(row[0], row[1]);
  }
}

void SnapshotWriter::merge_file(const fs::path& other) {
  verify_snapshot(other, [&](const Evidence& evidence) { add(evidence); });
  std::vector<Rule> rules = naming_errors(other, [&] {
    Database database(other, Database::Mode::kSnapshot);
    return read_rules(database, "effective");
  });
  std::erase_if(rules, [](const Rule& rule) { return rule.is_override; });
  state_->put_rules("pulled", rules);
}

void SnapshotWriter::merge_build(const fs::path& other, const std::string& build_key) {
  const auto evidence = naming_errors(other, [&] {
    Database database(other, Database::Mode::kSnapshot);
    return find_build(database, build_key);
  });
  if (evidence) {
    add(*evidence);
  }
}

void SnapshotWriter::add(const Evidence& evidence) {
  Evidence merged = read_evidence(*state_->draft, evidence.key()).value_or(Evidence{});
  merge(merged, evidence);
  put(merged);
}

void SnapshotWriter::commit(bool keep_spare) {
  state_->combine_rules();
  for (const auto& [lineage, position] : state_->oldest_changes) {
    state_->update_versions(lineage, position);
  }
  state_->query("COMMIT");
  state_->draft.reset();
  fs::remove(spare_of(state_->path));
  if (std::error_code no_links; keep_spare && !state_->started_empty) {
    fs::create_hard_link(state_->path, spare_of(state_->path), no_links);
  }
  replace_file(state_->draft_path, state_->path);
}

fs::path spare_of(const fs::path& path) { return path.string() + ".spare"; }

void upgrade_snapshot(const fs::path& path) {
  try {
    if (Database(path, Database::Mode::kSnapshot).format() == kPolicyFormatVersion) {
      return;
    }
  } catch (const FormatError&) {
    return;  // Whoever reads the file says what is wrong with it.
  }
  if (SnapshotWriter writer(path); !writer.started_empty()) {
    writer.commit();
  }
}

}  // namespace vkvet
