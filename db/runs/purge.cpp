#include "db/runs/purge.hpp"

#include "base/text/text.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/derived.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "quirks/formats/rule_files.hpp"

namespace vkvet {
namespace {

void delete_run(Connection& db, const RunSummary& run) {
  db.execute("DELETE FROM results WHERE run = ?", {run.row});
  db.execute("DELETE FROM run_bodies WHERE run = ?", {run.row});
  db.execute("DELETE FROM runs WHERE row = ?", {run.row});
  db.execute("INSERT INTO purged_runs VALUES (?, strftime('%FT%TZ'))", {run.id});
  rederive_build(db, run.device.row);
  db.execute("DELETE FROM tests WHERE row NOT IN (SELECT test FROM results)");
}

// A device's row and its capabilities came from its first run, which may be the purged one. What imported reports add
// to its capabilities cannot be told from what a probe added, so then they stay.
void rebuild_device(Connection& db, const StoredDevice& stored) {
  const std::vector<std::string> sources = load_capabilities(db, stored.row).sources;
  const bool was_reported = std::ranges::any_of(sources, [](const std::string& name) { return name != kProbeSource; });
  if (!was_reported) {
    forget_capabilities(db, stored.row);
  }
  std::optional<Device> remaining;
  for (Query rows = db.query("SELECT row FROM runs WHERE device = ? ORDER BY row DESC", {stored.row}); rows.next();) {
    const Run run = load_run_row(db, rows.integer(0));
    remaining = run.device;
    if (run.setup.empty()) {
      store_probed_capabilities(db, stored.row, run.capabilities);
    }
  }
  if (!remaining && was_reported) {
    remaining = stored.device;
    remaining->kernel.reset();
  }
  if (remaining) {
    rewrite_device(db, stored.row, *remaining, stored.setup);
  } else {
    db.execute("DELETE FROM evidence WHERE device = ?", {stored.row});
    db.execute("DELETE FROM devices WHERE row = ?", {stored.row});
  }
}

std::string delete_all_of(History& history, std::string_view id) {
  Transaction db = history.write();
  if (is_purged(db, id)) {
    return std::string(id);
  }
  const RunSummary run = find_run(db, id);
  delete_run(db, run);
  rebuild_device(db, run.device);
  db.commit();
  return run.id;
}

}  // namespace

std::string purge_run(History& history, std::string_view id) {
  std::string purged = delete_all_of(history, id);
  try {
    if (std::filesystem::exists(served_policy_file(history.folder()))) {
      publish_policy(history, public_rules(history.folder()));
    }
    refresh_policy(history);
    history.erase_deleted_bytes();
  } catch (const std::exception& error) {
    throw std::runtime_error(
        formatted("run {0} is deleted, but its bytes may still be in the files: {1}. To finish, "
                  "purge {0} again",
                  purged, error.what()));
  }
  return purged;
}

bool is_purged(Connection& db, std::string_view id) {
  return db.integer("SELECT 1 FROM purged_runs WHERE id = ?", {id}).has_value();
}

std::int64_t count_purges(Connection& db) { return db.integer("SELECT count(*) FROM purged_runs").value_or(0); }

std::int64_t with_purges(Connection& db, std::int64_t generation) {
  return static_cast<std::int64_t>(checksum(formatted("{} {}", generation, count_purges(db))));
}

}  // namespace vkvet
