#pragma once

#include <mutex>
#include <vector>

#include "base/os/scratch_path.hpp"
#include "db/store/sql.hpp"

namespace vkvet {

inline constexpr int kHistoryVersion = 2;
inline constexpr std::int64_t kHistoryApplicationId = 0x766b7648;  // "vkvH".
inline constexpr std::string_view kHistoryFileName = "history.db";

class History;

// One consistent view of history.db. It stands in for its Connection, so that both of these work:
//
//   load_run(history.read(), id);
//   Transaction db = history.write(); store_run(db, run); db.commit();
//
// What was not committed is undone when it ends.
class Transaction {
 public:
  ~Transaction();
  Transaction(Transaction&& other) noexcept = default;

  operator Connection&() const { return *connection_; }
  Connection* operator->() const { return connection_.get(); }

  // Returns once the changes would survive a power loss.
  void commit();

 private:
  friend class History;
  Transaction(History& history, std::unique_ptr<Connection> connection, std::unique_lock<std::mutex> writing);

  History* history_;
  std::unique_ptr<Connection> connection_;
  std::unique_lock<std::mutex> writing_;
};

// The history.db of a data folder. Any number of threads and processes may use it at once: readers never wait, and
// writers take turns. The functions that read and change it are in this folder's other headers.
class History {
 public:
  enum class Access {
    kReadWrite,  // Creates the folder and the file, or migrates an older file.
    kReadOnly,   // Changes nothing in the folder. An older file is migrated in a temporary copy.
  };

  // Throws InputError for a file that is foreign or newer, or was emptied, and leaves it untouched.
  explicit History(const std::filesystem::path& folder, Access access = Access::kReadWrite);

  // For a verb that can do without writing: kReadOnly if there is a history that this user cannot change.
  static Access access_to(const std::filesystem::path& folder);

  // For a verb that stores nothing, and so should not create a database.
  static bool exists(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }

  Transaction read();
  // Throws if the history was opened read-only.
  Transaction write();

  // A connection outside any transaction, for the statements that need one.
  std::unique_ptr<Connection> connect() const;

  // Rewrites the file and empties its log, so that nothing is left of what was deleted. Writers wait meanwhile.
  void erase_deleted_bytes();

 private:
  friend class Transaction;
  void open_for_writing();
  void open_for_reading();
  std::unique_ptr<Connection> take_reader();
  void shorten_log();

  std::filesystem::path folder_;
  std::filesystem::path file_;
  Connection::Mode mode_ = Connection::Mode::kWrite;
  bool is_read_only_ = false;
  std::optional<ScratchPath> copy_folder_;
  std::mutex writing_;
  std::unique_ptr<Connection> writer_;
  std::uintmax_t longest_log_ = 0;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> readers_;
};

}  // namespace vkvet
