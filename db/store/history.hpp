#pragma once

#include <mutex>
#include <vector>

#include "db/store/sql.hpp"

namespace vkvet {

inline constexpr int kHistoryVersion = 2;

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
  // Creates the folder and the file, or migrates an older file. Throws InputError for a file that is foreign or
  // newer, and leaves it untouched.
  explicit History(const std::filesystem::path& folder);

  // For a verb that stores nothing, and so should not create a database.
  static bool exists(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }

  Transaction read();
  Transaction write();

  // Rewrites the file, so that nothing which was deleted from it can be recovered.
  void erase_deleted_bytes();

  // Copies a consistent state to `file`, which is whole or as it was. Writers go on meanwhile.
  void backup(const std::filesystem::path& file);

 private:
  friend class Transaction;
  std::unique_ptr<Connection> connect() const;
  std::unique_ptr<Connection> borrow_reader();
  void shorten_log();

  std::filesystem::path folder_;
  std::mutex writing_;
  std::unique_ptr<Connection> writer_;
  std::uintmax_t longest_log_ = 0;
  std::mutex lending_;
  std::vector<std::unique_ptr<Connection>> readers_;
};

}  // namespace vkvet
