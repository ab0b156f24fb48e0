#pragma once

#include <sqlite3.h>

#include <functional>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace vkvet {

// While it lives, SQLite's files go through it. It can fail any operation, and knows what a power loss would leave.
// For one thread; connections that were opened under it must close before it ends.
class FaultyDisk {
 public:
  FaultyDisk();
  ~FaultyDisk();
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;

  // Called before each read, write, truncation and sync. Anything but SQLITE_OK is the operation's result.
  std::function<int()> before_operation = [] { return SQLITE_OK; };

  // The files by path, with what was synced and each later write by that chance.
  std::map<std::string, std::string> after_power_loss(double chance, std::minstd_rand& random) const;

 private:
  // With no bytes it is a truncation.
  struct Write {
    std::size_t offset = 0;
    std::optional<std::string> bytes;

    void apply(std::string& content) const;
  };
  struct File {
    std::string synced;
    std::vector<Write> unsynced;
  };
  struct Handle {
    std::string path;
    const sqlite3_io_methods* real = nullptr;
    sqlite3_io_methods patched{};
  };

  static int open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* out_flags);
  static int remove(sqlite3_vfs* vfs, const char* path, int sync_folder);
  static int read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset);
  static int write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset);
  static int truncate(sqlite3_file* file, sqlite3_int64 size);
  static int sync(sqlite3_file* file, int flags);

  sqlite3_vfs* real_;
  sqlite3_vfs vfs_;
  std::map<sqlite3_file*, Handle> handles_;
  std::map<std::string, File> files_;
};

}  // namespace vkvet
