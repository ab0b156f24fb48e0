#include "base/os/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/core/strings.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

constexpr mode_t kReadWriteForAll = 0666;
constexpr mode_t kReadForAll = 0444;

[[noreturn]] void throw_cannot(std::string_view verb, const fs::path& path) {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), concat("cannot ", verb, " ", path.string()));
}

FileIdentity identity_from(const struct stat& status) {
  return {.volume = status.st_dev,
          .number = status.st_ino,
          .bytes = static_cast<std::uint64_t>(status.st_size),
          .modified_s = status.st_mtim.tv_sec,
          .modified_ns = status.st_mtim.tv_nsec};
}

// Another user may have put a link or a pipe there. Linux also refuses a plain O_CREAT on another user's file in /tmp.
int open_among_strangers(const fs::path& path) {
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const int created = ::open(path.c_str(), kFlags | O_CREAT | O_EXCL, kReadForAll);
  if (created >= 0) {
    fchmod(created, kReadForAll);  // Whatever the umask.
    return created;
  }
  return errno == EEXIST ? ::open(path.c_str(), kFlags) : -1;
}

int open_descriptor(const fs::path& path, Access access) {
  switch (access) {
    case Access::kRead:
      return ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    case Access::kAppend:
      return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
    case Access::kCreate:
      return ::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, kReadWriteForAll);
    case Access::kLockFile:
      return ::open(path.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, kReadWriteForAll);
    case Access::kLockFileOfAnyone:
      break;
  }
  return open_among_strangers(path);
}

bool take_lock(const Descriptor& descriptor, Lock kind, int flags, const fs::path& path) {
  const int operation = kind == Lock::kShared ? LOCK_SH : LOCK_EX;
  while (flock(descriptor.get(), operation | flags) != 0) {
    if (errno == EWOULDBLOCK) {
      return false;
    }
    if (errno != EINTR) {
      throw_cannot("lock", path);
    }
  }
  return true;
}

}  // namespace

std::optional<FileIdentity> file_identity(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return std::nullopt;
  }
  return identity_from(status);
}

File File::open(const fs::path& path, Access access) {
  Descriptor descriptor(open_descriptor(path, access));
  if (!descriptor.is_open()) {
    throw_cannot(access == Access::kRead ? "read" : "write", path);
  }
  return {std::move(descriptor), path};
}

std::optional<File> File::try_open(const fs::path& path, Access access) {
  Descriptor descriptor(open_descriptor(path, access));
  if (!descriptor.is_open()) {
    return std::nullopt;
  }
  return File(std::move(descriptor), path);
}

File File::take_standard_output() {
  Descriptor descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return {std::move(descriptor), "standard output"};
}

void File::lock(Lock kind) const { take_lock(descriptor_, kind, 0, path_); }

bool File::try_lock(Lock kind) const { return take_lock(descriptor_, kind, LOCK_NB, path_); }

void File::append(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor_.get(), bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      throw_cannot("write", path_);
    }
  }
}

void File::sync() const {
  if (fdatasync(descriptor_.get()) != 0) {
    throw_cannot("write", path_);
  }
}

std::size_t File::read_at(std::uint64_t offset, std::span<char> bytes) const {
  const ssize_t count = pread(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
  if (count < 0) {
    throw_cannot("read", path_);
  }
  return static_cast<std::size_t>(count);
}

FileIdentity File::identity() const {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) {
    throw_cannot("read", path_);
  }
  return identity_from(status);
}

}  // namespace vkvet
