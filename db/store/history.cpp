#include "db/store/history.hpp"

#include <SQLiteCpp/Exception.h>
#include <sqlite3.h>

#include <thread>

#include "base/core/embedded.hpp"
#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/store/migrations/format_1.hpp"
#include "quirks/snapshot/snapshot.hpp"

namespace vkvet {
namespace fs = std::filesystem;

// The files of db/store/migrations. Those whose names start with "N-" lead from version N - 1 to N.
const EmbeddedFiles& migrations();

namespace {

constexpr std::size_t kMostIdleReaders = 8;
constexpr std::uintmax_t kLogStepBytes = 16 << 20;

// 0 for an empty file.
std::int64_t checked_version(Connection& db, const fs::path& file) {
  Query header = db.query(
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
      "FROM pragma_application_id, pragma_user_version");
  header.next();
  const std::int64_t version = header.integer(1);
  const bool empty = header.integer(0) == 0 && version == 0 && header.integer(2) == 0;
  if (!empty && header.integer(0) != kHistoryApplicationId) {
    throw InputError(formatted("{} is a database, but not a vkvet history", file.string()));
  }
  if (version > kHistoryVersion) {
    throw InputError(formatted("{} is in format {}, and this vkvet reads up to {}: upgrade it", file.string(), version,
                               kHistoryVersion));
  }
  return version;
}

// SQLite does not wait for the lock that this takes, so processes that create the file together must retry.
void use_write_ahead_log(Connection& db) {
  for (int tries_left = 1000;; --tries_left) {
    try {
      db.execute("PRAGMA journal_mode = WAL");
      return;
    } catch (const SQLite::Exception& error) {
      if (error.getErrorCode() != SQLITE_BUSY || tries_left == 0) {
        throw;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

void migrate(Connection& db, std::int64_t from) {
  for (std::int64_t version = from + 1; version <= kHistoryVersion; ++version) {
    for (const auto& [name, sql] : migrations()) {
      if (name.starts_with(formatted("{}-", version))) {
        db.script(std::string(sql));
      }
    }
  }
  if (from == 1) {
    upgrade_from_format_1(db);
  }
  db.script(formatted("PRAGMA application_id = {}; PRAGMA user_version = {}", kHistoryApplicationId, kHistoryVersion));
}

bool is_current(Connection& db, const fs::path& file) { return checked_version(db, file) == kHistoryVersion; }

fs::path log_of(const fs::path& file) { return file.string() + "-wal"; }

std::uintmax_t size_or_zero(const fs::path& file) {
  std::error_code absent;
  const std::uintmax_t bytes = fs::file_size(file, absent);
  return absent ? 0 : bytes;
}

bool has_measurements(const fs::path& policy_file) {
  try {
    return fs::exists(policy_file) && verify_snapshot(policy_file).builds > 0;
  } catch (const InputError&) {
    return false;
  }
}

// SQLite takes a file of no bytes for a new database, and deletes its log. A crash or a failed copy leaves such a file,
// and policy.db, which may be all that is left of the measurements, would then be made anew from nothing.
void refuse_emptied_file(const fs::path& file) {
  const bool has_log = size_or_zero(log_of(file)) > 0;  // First, since a new file has bytes before its log has.
  const auto is_emptied = [&] { return fs::exists(file) && size_or_zero(file) == 0; };
  if (is_emptied() && (has_log || has_measurements(file.parent_path() / "policy.db")) && is_emptied()) {
    throw InputError(
        formatted("{} is empty, though this folder has had measurements. Put a backup in its place, or "
                  "delete it to start a new history and lose them",
                  file.string()));
  }
}

}  // namespace

Transaction::Transaction(History& history, std::unique_ptr<Connection> connection, std::unique_lock<std::mutex> writing)
    : history_(&history), connection_(std::move(connection)), writing_(std::move(writing)) {
  // A write takes its lock at once, since SQLite does not wait when a read turns into a write.
  connection_->execute(writing_ ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  if (!connection_) {
    return;
  }
  try {
    if (connection_->in_transaction()) {
      connection_->execute("ROLLBACK");
    }
    if (writing_) {
      history_->writer_ = std::move(connection_);
    } else if (const std::scoped_lock lock(history_->readers_mutex_); history_->readers_.size() < kMostIdleReaders) {
      history_->readers_.push_back(std::move(connection_));
    }
  } catch (const std::exception&) {
    // Closing rolls back too, and the next transaction connects anew.
    connection_.reset();
  }
}

void Transaction::commit() { connection_->execute("COMMIT"); }

History::History(const fs::path& folder, Access access)
    : folder_(fs::absolute(folder)), file_(folder_ / kHistoryFileName) {
  const std::string name = file_.string();
  const bool reads_only = access == Access::kReadOnly;
  refuse_emptied_file(file_);
  try {
    if (reads_only) {
      open_for_reading();
    } else {
      open_for_writing();
      finish_upgrade(*this);
    }
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_NOTADB) {
      throw InputError(formatted("{} is no SQLite database. If it was a history, put a backup in its place", name));
    }
    throw std::runtime_error(
        formatted("cannot open {} for {}: {}", name, reads_only ? "reading" : "writing", error.what()));
  }
  is_read_only_ = reads_only;
}

void History::open_for_writing() {
  std::error_code failure;
  if (fs::create_directories(folder_, failure); failure) {
    throw std::system_error(failure, "cannot create the data folder " + folder_.string());
  }
  writer_ = connect();
  const bool needs_migration = !is_current(*writer_, file_);
  use_write_ahead_log(*writer_);  // A restored backup has none.
  if (needs_migration) {
    Transaction db = write();
    migrate(db, checked_version(db, file_));  // Another process may have come first.
    db.commit();
  }
}

// SQLite reads a log only through the index file beside it, and can create neither in a read-only folder. A history
// without a log is in nobody's use.
void History::open_for_reading() {
  const bool has_log = fs::exists(log_of(file_));
  if (!has_log || fs::exists(file_.string() + "-shm")) {
    mode_ = has_log ? Connection::Mode::kRead : Connection::Mode::kReadUnchanging;
    if (is_current(*connect(), file_)) {
      return;
    }
  }
  const fs::path copy = copy_folder_.emplace(make_private_folder()).path() / kHistoryFileName;
  for (const auto& [from, to] : {std::pair{file_, copy}, {log_of(file_), log_of(copy)}}) {
    if (fs::exists(from)) {
      fs::copy_file(from, to);
      fs::permissions(to, fs::perms::owner_write, fs::perm_options::add);
    }
  }
  file_ = copy;
  mode_ = Connection::Mode::kWrite;
  open_for_writing();
}

bool History::exists(const fs::path& folder) { return fs::exists(folder / kHistoryFileName); }

History::Access History::access_to(const fs::path& folder) {
  return exists(folder) && !is_writable(folder) ? Access::kReadOnly : Access::kReadWrite;
}

std::unique_ptr<Connection> History::connect() const {
  auto connection = std::make_unique<Connection>(file_, mode_);
  // FULL, because a probe can crash its machine.
  connection->script(
      formatted("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = "
                "MEMORY; PRAGMA journal_size_limit = {}",
                kLogStepBytes / 2));
  return connection;
}

std::unique_ptr<Connection> History::take_reader() {
  if (const std::scoped_lock lock(readers_mutex_); !readers_.empty()) {
    auto reader = std::move(readers_.back());
    readers_.pop_back();
    return reader;
  }
  return connect();
}

Transaction History::read() { return {*this, take_reader(), {}}; }

Transaction History::write() {
  if (is_read_only_) {
    throw std::runtime_error(formatted("cannot change the history in {}: it is read-only", folder_.string()));
  }
  std::unique_lock lock(writing_);
  if (!writer_) {
    writer_ = connect();
  }
  shorten_log();
  return {*this, std::move(writer_), std::move(lock)};
}

// Readers that always overlap keep SQLite from reusing its log, so wait for them. A backup reads for longer than is
// worth waiting: then try again when the log has grown by another step.
void History::shorten_log() {
  const std::uintmax_t bytes = size_or_zero(log_of(file_));
  if (bytes < kLogStepBytes) {
    longest_log_ = 0;
  } else if (bytes >= longest_log_ + kLogStepBytes) {
    const auto impatient = connect();
    impatient->execute("PRAGMA busy_timeout = 1000");
    const bool blocked = impatient->integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0;
    longest_log_ = blocked ? bytes : 0;
  }
}

void History::erase_deleted_bytes() {
  const std::scoped_lock lock(writing_);
  const auto db = connect();
  db->script("PRAGMA temp_store = FILE; VACUUM");
  if (db->integer("PRAGMA wal_checkpoint(TRUNCATE)") != 0) {
    throw std::runtime_error("a long reader, such as a backup, still uses the old pages of the history");
  }
}

}  // namespace vkvet
