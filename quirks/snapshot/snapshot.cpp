#include "quirks/snapshot/snapshot.hpp"

#include <algorithm>
#include <map>

#include "base/core/strings.hpp"
#include "base/os/file.hpp"
#include "base/os/files.hpp"
#include "quirks/lookup/reader.hpp"
#include "quirks/snapshot/named_errors.hpp"

namespace vkvet {
namespace {

namespace fs = std::filesystem;
using Kind = FormatError::Kind;

// The large column comes last, so that reading the others follows no chain of overflow pages.
constexpr std::array kSchema{
    "CREATE TABLE rules(name BLOB PRIMARY KEY, rules BLOB)",
    "CREATE TABLE builds(build BLOB PRIMARY KEY, lineage BLOB, position BLOB, inherited BLOB, evidence BLOB)",
    "CREATE INDEX builds_in_order ON builds(lineage, position, build)",
};

void expect_intact(bool intact, std::string_view problem) {
  if (!intact) {
    throw FormatError(Kind::kDamaged, concat("it is damaged: ", problem));
  }
}

// Checks the structure of the file, and shows `visit` each row's inherited faults, evidence, build and lineage.
void scan(Database& database, const std::function<void(const Database::Row&)>& visit) {
  std::vector<std::string> schema;
  for (const auto& row : database.query("SELECT sql FROM sqlite_master WHERE sql NOT NULL")) {
    schema.push_back(row[0]);
  }
  expect_intact(std::ranges::equal(schema, kSchema), "its tables are not those of a policy file");
  const std::string verdict = database.query("PRAGMA integrity_check(1)").at(0).at(0);
  expect_intact(verdict == "ok", verdict.substr(verdict.rfind('\n') + 1));
  for (const char* name : {"effective", "local", "pulled"}) {
    check_sealed(read_rules_row(database, name));
  }
  for (const auto& key : database.query("SELECT build FROM builds ORDER BY lineage, position, build")) {
    const auto rows =
        database.query("SELECT inherited, evidence, build, lineage FROM builds WHERE build = ?", {key[0]});
    expect_intact(rows.size() == 1, "a build has no row");
    visit(rows[0]);
  }
}

// Whether the file is there and whole. One that is not ours to replace is an error.
bool can_build_on(const fs::path& path, SnapshotWriter::Start start) {
  try {
    Database database(path, Database::Mode::kSnapshot);
    if (start != SnapshotWriter::Start::kEmpty) {
      scan(database, [](const Database::Row& row) { std::for_each_n(row.begin(), 2, check_sealed); });
    }
    return start != SnapshotWriter::Start::kEmpty;
  } catch (const FormatError& error) {
    if (error.kind == Kind::kMissing || error.kind == Kind::kNoDatabase || error.kind == Kind::kDamaged) {
      return false;
    }
    throw;
  }
}

std::optional<Evidence> find_evidence(Database& database, const std::string& key) {
  const auto rows = database.query("SELECT evidence FROM builds WHERE build = ?", {key});
  return rows.empty() ? std::nullopt : std::optional(decode_evidence(rows[0][0]));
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
    for (const char* statement : kSchema) {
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

  // From the last build before `position` on, whose own inheritance stands.
  void hand_faults_down(const std::string& lineage, const std::string& position) {
    const auto rows = query(
        "SELECT build, inherited, position FROM builds WHERE lineage = ?1 AND position >= "
        "coalesce((SELECT max(position) FROM builds WHERE lineage = ?1 AND position < ?2), ?2) ORDER BY position, "
        "build",
        {lineage, position});
    std::vector<Fault> inherited;
    if (!rows.empty() && rows[0][2] < position) {
      inherited = decode_faults(rows[0][1]);
    }
    for (const auto& row : rows) {
      if (const std::string bytes = encode_faults(inherited); bytes != row[1]) {
        query("UPDATE builds SET inherited = ? WHERE build = ?", {bytes, row[0]});
      }
      if (&row != &rows.back()) {
        inherited = faults_handed_on(inherited, find_evidence(*draft, row[0]).value());
      }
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
  state_->started_empty = !has_spare && !naming_errors(path, [&] { return can_build_on(path, start); });
  if (!has_spare && !state_->started_empty) {
    fs::copy_file(path, state_->draft_path);
    fs::permissions(state_->draft_path, fs::perms::owner_write, fs::perm_options::add);
  }
  state_->draft.emplace(state_->draft_path, Database::Mode::kDraft);
  state_->query("BEGIN");
  if (state_->started_empty) {
    state_->create_tables();
  }
}

SnapshotWriter::~SnapshotWriter() = default;

bool SnapshotWriter::started_empty() const { return state_->started_empty; }

void SnapshotWriter::set_rules(std::span<const Rule> rules) { state_->put_rules("local", rules); }

void SnapshotWriter::put(const Evidence& evidence) {
  const auto& [device, setup, capabilities] = evidence.subject;
  const std::string lineage = lineage_key(device, setup);
  const std::string position = build_position(device, evidence.first);
  erase(evidence.key());  // Its position may have changed.
  state_->query("INSERT INTO builds VALUES(?, ?, ?, ?, ?)",
                {evidence.key(), lineage, position, encode_faults({}), encode_evidence(evidence)});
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
    return decode_rules(read_rules_row(database, "effective"));
  });
  std::erase_if(rules, [](const Rule& rule) { return rule.is_override; });
  state_->put_rules("pulled", rules);
}

void SnapshotWriter::merge_build(const fs::path& other, const std::string& build_key) {
  const auto evidence = naming_errors(other, [&] {
    Database database(other, Database::Mode::kSnapshot);
    return find_evidence(database, build_key);
  });
  if (evidence) {
    add(*evidence);
  }
}

void SnapshotWriter::add(const Evidence& evidence) {
  Evidence merged = find_evidence(*state_->draft, evidence.key()).value_or(Evidence{});
  merge(merged, evidence);
  put(merged);
}

void SnapshotWriter::commit(bool keep_spare) {
  state_->combine_rules();
  for (const auto& [lineage, position] : state_->oldest_changes) {
    state_->hand_faults_down(lineage, position);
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

SnapshotContents verify_snapshot(const fs::path& path, const std::function<void(const Evidence&)>& visit) {
  return naming_errors(path, [&] {
    Database database(path, Database::Mode::kSnapshot);
    SnapshotContents contents;
    scan(database, [&](const Database::Row& row) {
      decode_faults(row[0]);
      const Evidence evidence = decode_evidence(row[1]);
      const auto& [device, setup, capabilities] = evidence.subject;
      expect_intact(evidence.last != 0 && row[2] == evidence.key() && row[3] == lineage_key(device, setup),
                    "a record is under another's key");
      ++contents.builds;
      if (visit) {
        visit(evidence);
      }
    });
    contents.rules = decode_rules(read_rules_row(database, "effective")).size();
    return contents;
  });
}

}  // namespace vkvet
