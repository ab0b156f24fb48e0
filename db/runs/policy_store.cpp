#include "db/runs/policy_store.hpp"

#include <set>

#include "base/core/codec.hpp"
#include "base/text/text.hpp"
#include "db/runs/purge.hpp"
#include "quirks/evidence/records.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

std::int64_t current_generation(Connection& db) {
  return db.integer("SELECT max(generation) FROM evidence").value_or(0);
}

// What a policy file is written from, besides the history.
struct Sources {
  std::span<const Rule> rules;
  fs::path pulled;  // Empty if there is none.
  bool keeps_spare = false;

  std::string fingerprint(History& history) const {
    return content_hash(file_fingerprint(pulled) + encode_rules(rules)) + std::to_string(count_purges(history.read()));
  }
};

// Puts in the builds that changed after generation `since`, or all if that is empty. Returns the generation reached.
std::int64_t write_snapshot(History& history, const fs::path& file, const Sources& sources,
                            std::optional<std::int64_t> since, SnapshotWriter::Start start) {
  SnapshotWriter writer(file, since ? start : SnapshotWriter::Start::kEmpty);
  const bool whole = writer.started_empty();
  writer.set_rules(sources.rules);
  // Read only now that other writers of the file wait, so that older evidence never replaces newer.
  std::optional db = history.read();
  for (Query rows =
           (*db)->query("SELECT key, summary FROM evidence JOIN devices ON row = evidence.device WHERE generation > ?",
                        {whole ? 0 : *since});
       rows.next();) {
    if (rows.is_null(1)) {
      writer.erase(rows.text(0));
    } else {
      writer.put(decode_evidence(rows.blob(1)));
    }
    if (!whole && !sources.pulled.empty()) {
      writer.merge_build(sources.pulled, rows.text(0));
    }
  }
  const std::int64_t generation = current_generation(*db);
  db.reset();
  if (whole && !sources.pulled.empty()) {
    writer.merge_file(sources.pulled);
  }
  writer.commit(sources.keeps_spare);
  return generation;
}

Sources local_sources(const History& history, std::span<const Rule> rules) {
  const fs::path pulled = pulled_policy_file(history.folder());
  return {.rules = rules, .pulled = fs::exists(pulled) ? pulled : fs::path()};
}

// Empty unless the file is as it was written, and was written from sources with that fingerprint.
std::optional<std::int64_t> written_generation(History& history, const fs::path& file, const std::string& sources) {
  return history.read()->integer("SELECT generation FROM policy_files WHERE name = ? AND fingerprint = ?",
                                 {file.filename().string(), sources + file_fingerprint(file)});
}

// The file is trusted to be at a generation only while it and its sources are as they were when it was written. After
// a crash, a restored backup or a deletion they are not, and it is written anew.
fs::path refresh(History& history, std::string_view name, const Sources& sources) {
  fs::path file = history.folder() / name;
  const std::string from = sources.fingerprint(history);
  const auto generation_of = [&](const fs::path& path) { return written_generation(history, path, from); };
  const std::string replaced = from + file_fingerprint(file);
  const auto written = generation_of(file);
  if (written != current_generation(history.read())) {
    const auto spare = written ? generation_of(spare_of(file)) : std::nullopt;
    const std::int64_t generation =
        write_snapshot(history, file, sources, spare ? spare : written,
                       spare ? SnapshotWriter::Start::kFromSpare : SnapshotWriter::Start::kFromFile);
    const std::string fingerprint = from + file_fingerprint(file);
    Transaction db = history.write();
    db->execute("REPLACE INTO policy_files VALUES (?, ?, ?)", {name, generation, fingerprint});
    if (written && sources.keeps_spare) {
      db->execute("REPLACE INTO policy_files VALUES (?, ?, ?)", {spare_of(name).string(), written, replaced});
    }
    db.commit();
  }
  return file;
}

}  // namespace

std::optional<Evidence> build_evidence(Connection& db, std::int64_t device_row) {
  Query row = db.query("SELECT summary FROM evidence WHERE device = ? AND summary IS NOT NULL", {device_row});
  return row.next() ? std::optional(decode_evidence(row.blob(0))) : std::nullopt;
}

std::vector<Evidence> lineage_evidence(Connection& db, const Device& device, const Setup& setup) {
  std::set<std::string> lineages{lineage_key(device, setup)};
  if (!setup.empty()) {
    for (Query rows = db.query("SELECT DISTINCT setup FROM devices WHERE model = ?", {model_key(device)});
         rows.next();) {
      if (const auto stored = decode<Setup>(rows.blob(0)); extends(setup, stored)) {
        lineages.insert(lineage_key(device, stored));
      }
    }
  }
  std::vector<Evidence> builds;
  for (const std::string& lineage : lineages) {
    for (Query rows = db.query("SELECT summary FROM builds JOIN evidence USING (device) WHERE line = ?", {lineage});
         rows.next();) {
      builds.push_back(decode_evidence(rows.blob(0)));
    }
  }
  return builds;
}

void for_each_evidence(Connection& db, const std::function<void(Evidence)>& visit) {
  for (Query rows = db.query("SELECT summary FROM builds CROSS JOIN evidence USING (device) ORDER BY line");
       rows.next();) {
    visit(decode_evidence(rows.blob(0)));
  }
}

InheritedFaults lineage_inheritance(Connection& db, const Build& build) {
  const std::vector<Evidence> builds = lineage_evidence(db, build.device, build.setup);
  Inheritance inheritance(builds);
  InheritedFaults by_build;
  for (const Evidence* each : lineage_of({build.device, build.setup}, builds)) {
    by_build[each->key()] = inheritance.inherited_by(each->subject.device, each->subject.setup);
  }
  return by_build;
}

Policy build_policy(Connection& db, const Build& build, std::span<const Rule> rules, const InheritedFaults& inherited) {
  const auto own = build_evidence(db, build.row);
  return own ? derive_policy(own->subject, rules, *own, inherited.at(own->key()))
             : derive_policy({build.device, build.setup}, rules);
}

void refresh_policy(History& history) {
  const std::vector<Rule> rules = load_rules(history.folder());
  refresh(history, "policy.db", local_sources(history, rules));
}

bool has_current_policy(History& history) {
  const std::vector<Rule> rules = load_rules(history.folder());
  const auto written =
      written_generation(history, history.folder() / "policy.db", local_sources(history, rules).fingerprint(history));
  return written == current_generation(history.read());
}

void write_policy_copy(History& history, const fs::path& file) {
  const std::vector<Rule> rules = load_rules(history.folder());
  write_snapshot(history, file, local_sources(history, rules), std::nullopt, SnapshotWriter::Start::kEmpty);
}

Policy recorded_policy(History& history, const Subject& subject) {
  refresh_policy(history);
  return policy_from(history.folder() / "policy.db", subject);
}

fs::path publish_policy(History& history, std::span<const Rule> rules) {
  return refresh(history, served_policy_file("").string(), {.rules = rules, .keeps_spare = true});
}

fs::path served_policy_file(const fs::path& folder) { return folder / "served.db"; }

fs::path pulled_policy_file(const fs::path& folder) { return folder / "pulled.db"; }

std::string file_fingerprint(const FileIdentity& file) {
  return content_hash(formatted("{} {} {} {}", file.number, file.bytes, file.modified_s, file.modified_ns));
}

std::string file_fingerprint(const fs::path& file) {
  const auto identity = file_identity(file);
  return identity ? file_fingerprint(*identity) : "";
}

}  // namespace vkvet
