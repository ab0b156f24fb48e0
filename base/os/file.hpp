#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string_view>

#include "base/os/descriptor.hpp"

namespace vkvet {

// Tells one file from another, and one state of a file from the next.
struct FileIdentity {
  std::uint64_t volume = 0;
  std::uint64_t number = 0;  // Within the volume: the inode.
  std::uint64_t bytes = 0;
  std::int64_t modified_s = 0;
  std::int64_t modified_ns = 0;  // Within that second.

  bool operator==(const FileIdentity&) const = default;
};

// Empty if there is no such file.
std::optional<FileIdentity> file_identity(const std::filesystem::path& path);

enum class Access {
  kRead,
  kAppend,
  kCreate,            // A file that must be new, for appending.
  kLockFile,          // A file that exists only to be locked, created if it is missing.
  kLockFileOfAnyone,  // The same in a folder that all users share, where it may be another user's.
};

enum class Lock { kShared, kExclusive };

// An open file, which stays the same file whatever happens to its name. Child processes do not inherit it. Errors are
// std::system_error, and name the file.
class File {
 public:
  static File open(const std::filesystem::path& path, Access access);
  // Empty where open() would throw.
  static std::optional<File> try_open(const std::filesystem::path& path, Access access);
  // Takes standard output for this object alone. Whatever else prints there goes to standard error from now on.
  static File take_standard_output();

  // Locks are advisory. They end when the file is closed, however its process ends.
  void lock(Lock kind) const;
  // False if another holds it.
  bool try_lock(Lock kind) const;

  void append(std::string_view bytes) const;
  // Returns once all that was appended is on the disk.
  void sync() const;
  // Returns how many bytes were read: 0 at the end. Several threads may read at once.
  std::size_t read_at(std::uint64_t offset, std::span<char> bytes) const;

  FileIdentity identity() const;

 private:
  File(Descriptor descriptor, std::filesystem::path path)
      : descriptor_(std::move(descriptor)), path_(std::move(path)) {}

  Descriptor descriptor_;
  std::filesystem::path path_;
};

}  // namespace vkvet
