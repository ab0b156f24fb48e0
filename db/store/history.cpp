#include "db/store/history.hpp"

#include <SQLiteCpp/Exception.h>
#include <sqlite3.h>

#include <thread>

#include "base/core/embedded.hpp"
#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "db/store/migrations/format_1.hpp"

namespace vkvet {
namespace fs = std::filesystem;

// The files of db/store/migrations. Those whose names start with "N-" lead from version N - 1 to N.
const EmbeddedFiles& migrations();

namespace {

constexpr std::string_view kFileName = "history.db";
constexpr std::int64_t kApplicationId = 0x766b7648;  // "vkvH".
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
  if (!empty && header.integer(0) != kApplicationId) {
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
  db.script(formatted("PRAGMA application_id = {}; PRAGMA user_version = {}", kApplicationId, kHistoryVersion));
}

// A history that has been in use is in WAL mode, and a backup is not.
bool is_backup(const fs::path& file) {
  try {
    Connection db(file);
    return db.integer("PRAGMA application_id") == kApplicationId &&
           db.integer("SELECT journal_mode = 'wal' FROM pragma_journal_mode") == 0;
  } catch (const SQLite::Exception&) {
    return false;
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
    } else if (const std::scoped_lock lock(history_->lending_); history_->readers_.size() < kMostIdleReaders) {
      history_->readers_.push_back(std::move(connection_));
    }
  } catch (const std::exception&) {
    // Closing rolls back too, and the next transaction connects anew.
    connection_.reset();
  }
}

void Transaction::commit() { connection_->execute("COMMIT"); }

History::History(const fs::path& folder) : folder_(fs::absolute(folder)) {
  const fs::path file = folder_ / kFileName;
  std::error_code failure;
  if (fs::create_directories(folder_, failure); failure) {
    throw std::system_error(failure, "cannot create the data folder " + folder_.string());
  }
  try {
    writer_ = connect();
    if (checked_version(*writer_, file) < kHistoryVersion) {
      use_write_ahead_log(*writer_);
      Transaction db = write();
      migrate(db, checked_version(db, file));  // Another process may have come first.
      db.commit();
    } else {
      use_write_ahead_log(*writer_);  // A restored backup has none.
    }
    finish_upgrade(*this);
  } catch (const SQLite::Exception& error) {
    if (error.getErrorCode() == SQLITE_NOTADB) {
      throw InputError(formatted("{} is not a vkvet history: it is no SQLite database", file.string()));
    }
    throw std::runtime_error(formatted("cannot open {} for writing: {}", file.string(), error.what()));
  }
}

bool History::exists(const fs::path& folder) { return fs::exists(folder / kFileName); }

std::unique_ptr<Connection> History::connect() const {
  auto connection = std::make_unique<Connection>(folder_ / kFileName);
  // FULL, because a probe can crash its machine.
  connection->script(
      formatted("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF; PRAGMA temp_store = "
                "MEMORY; PRAGMA journal_size_limit = {}",
                kLogStepBytes / 2));
  return connection;
}

std::unique_ptr<Connection> History::borrow_reader() {
  if (const std::scoped_lock lock(lending_); !readers_.empty()) {
    auto reader = std::move(readers_.back());
    readers_.pop_back();
    return reader;
  }
  return connect();
}

Transaction History::read() { return {*this, borrow_reader(), {}}; }

Transaction History::write() {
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
  std::error_code absent;
  const std::uintmax_t bytes = fs::file_size(folder_ / formatted("{}-wal", kFileName), absent);
  if (absent || bytes < kLogStepBytes) {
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

void History::backup(const fs::path& file) {
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  if (target.parent_path() == fs::canonical(folder_) && target.filename().string().starts_with(kFileName)) {
    throw InputError(formatted("{} would be taken for a part of the history: choose another name", file.string()));
  }
  if (fs::is_directory(target) || fs::is_other(target)) {
    throw InputError(formatted("{} is not a regular file", file.string()));
  }
  if (fs::exists(target) && !fs::is_empty(target) && !is_backup(target)) {
    throw InputError(formatted("{} is not an earlier backup, so it is not replaced", file.string()));
  }
  const fs::path copy = temporary_beside(target);
  try {
    connect()->execute("VACUUM INTO ?", {copy.string()});
    if (Connection(copy).integer("SELECT quick_check = 'ok' FROM pragma_quick_check") != 1) {
      throw std::runtime_error("the copy does not pass SQLite's check");
    }
    replace_file(copy, target);
  } catch (const std::exception& error) {
    std::error_code ignored;
    fs::remove(copy, ignored);
    throw std::runtime_error(formatted("cannot back up to {}: {}", file.string(), error.what()));
  }
}

}  // namespace vkvet
