#include "db/store/backup.hpp"

#include <SQLiteCpp/Exception.h>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/os/scratch_path.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// A history that has been in use is in WAL mode, and a backup is not.
bool is_backup(const fs::path& file) {
  try {
    Connection db(file);
    return db.integer("PRAGMA application_id") == kHistoryApplicationId &&
           db.integer("PRAGMA user_version") <= kHistoryVersion &&
           db.integer("SELECT journal_mode = 'wal' FROM pragma_journal_mode") == 0;
  } catch (const SQLite::Exception&) {
    return false;
  }
}

// What the earlier backup has and the copy lacks. A reported device is told by its hashed reports or by its name: a
// probe may change the name, and a new format of the history the hashes.
std::vector<std::string> what_would_be_lost(Connection& copy, const fs::path& earlier) {
  constexpr std::pair<std::string_view, std::string_view> kKinds[]{
      {"run", "SELECT id FROM earlier.runs EXCEPT SELECT id FROM main.runs EXCEPT SELECT id FROM main.purged_runs"},
      {"token", "SELECT sha256 FROM earlier.tokens EXCEPT SELECT sha256 FROM main.tokens"},
      {"reported device",
       "SELECT row FROM earlier.devices WHERE row NOT IN (SELECT device FROM earlier.runs) "
       "AND row NOT IN (SELECT device FROM earlier.reports WHERE hash IN (SELECT hash FROM main.reports)) "
       "AND name || ' ' || version_order NOT IN (SELECT name || ' ' || version_order FROM main.devices)"}};
  copy.execute("ATTACH ? AS earlier", {earlier.string()});
  std::vector<std::string> lost;
  for (const auto& [noun, missing] : kKinds) {
    if (const std::int64_t count = copy.integer(concat("SELECT count(*) FROM (", missing, ")")).value(); count > 0) {
      lost.push_back(count_of(static_cast<std::size_t>(count), noun));
    }
  }
  return lost;
}

}  // namespace

void back_up(History& history, const fs::path& file) {
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  const bool is_beside_history = target.parent_path() == fs::canonical(history.folder());
  if (is_beside_history && target.filename().string().starts_with(kHistoryFileName)) {
    throw InputError(formatted("{} would be taken for a part of the history: choose another name", file.string()));
  }
  if (fs::is_directory(target) || fs::is_other(target)) {
    throw InputError(formatted("{} is not a regular file", file.string()));
  }
  const bool replaces = fs::exists(target) && !fs::is_empty(target);
  if (replaces && !is_backup(target)) {
    throw InputError(
        formatted("{} is not an earlier backup that this vkvet can read, so it is not replaced", file.string()));
  }
  const ScratchPath copy(temporary_beside(target));
  std::vector<std::string> lost;
  try {
    history.connect()->execute("VACUUM INTO ?", {copy.path().string()});
    {
      Connection db(copy.path());
      if (db.integer("SELECT quick_check = 'ok' FROM pragma_quick_check") != 1) {
        throw std::runtime_error("the copy does not pass SQLite's check");
      }
      if (replaces) {
        lost = what_would_be_lost(db, target);
      }
    }
    if (lost.empty()) {
      replace_file(copy.path(), target);
    }
  } catch (const std::exception& error) {
    throw std::runtime_error(formatted("cannot back up to {}: {}", file.string(), error.what()));
  }
  if (!lost.empty()) {
    throw InputError(
        formatted("{} is not replaced: it has {} that the history in {} lacks. Restore the history from "
                  "it, or back up under another name",
                  file.string(), join(lost, " and "), history.folder().string()));
  }
}

}  // namespace vkvet
