#include "tests/server/faulty_disk.hpp"

namespace vkvet {
namespace {

FaultyDisk* disk = nullptr;

}  // namespace

FaultyDisk::FaultyDisk() : real_(sqlite3_vfs_find(nullptr)), vfs_(*real_) {
  disk = this;
  vfs_.zName = "faulty";
  vfs_.xOpen = open;
  vfs_.xDelete = remove;
  sqlite3_vfs_register(&vfs_, 1);
}

FaultyDisk::~FaultyDisk() {
  sqlite3_vfs_unregister(&vfs_);
  sqlite3_vfs_register(real_, 1);
}

void FaultyDisk::Write::apply(std::string& content) const {
  if (bytes) {
    content.resize(std::max(content.size(), offset + bytes->size()));
    content.replace(offset, bytes->size(), *bytes);
  } else {
    content.resize(offset);
  }
}

std::map<std::string, std::string> FaultyDisk::after_power_loss(double chance, std::minstd_rand& random) const {
  std::map<std::string, std::string> contents;
  for (const auto& [path, file] : files_) {
    std::string& content = contents[path] = file.synced;
    for (const Write& unsynced : file.unsynced) {
      if (std::bernoulli_distribution(chance)(random)) {
        unsynced.apply(content);
      }
    }
  }
  return contents;
}

int FaultyDisk::open(sqlite3_vfs* /*vfs*/, const char* path, sqlite3_file* file, int flags, int* out_flags) {
  const int status = disk->real_->xOpen(disk->real_, path, file, flags, out_flags);
  if (status == SQLITE_OK && path != nullptr) {
    Handle& handle = disk->handles_[file] = {path, file->pMethods, *file->pMethods};
    handle.patched.xRead = read;
    handle.patched.xWrite = write;
    handle.patched.xTruncate = truncate;
    handle.patched.xSync = sync;
    file->pMethods = &handle.patched;
  }
  return status;
}

int FaultyDisk::remove(sqlite3_vfs* /*vfs*/, const char* path, int sync_folder) {
  disk->files_.erase(path);
  return disk->real_->xDelete(disk->real_, path, sync_folder);
}

int FaultyDisk::read(sqlite3_file* file, void* bytes, int size, sqlite3_int64 offset) {
  const int fault = disk->before_operation();
  return fault != SQLITE_OK ? fault : disk->handles_.at(file).real->xRead(file, bytes, size, offset);
}

int FaultyDisk::write(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  if (const int fault = disk->before_operation(); fault != SQLITE_OK) {
    return fault;
  }
  const Handle& handle = disk->handles_.at(file);
  disk->files_[handle.path].unsynced.push_back(
      {static_cast<std::size_t>(offset), std::string(static_cast<const char*>(bytes), size)});
  return handle.real->xWrite(file, bytes, size, offset);
}

int FaultyDisk::truncate(sqlite3_file* file, sqlite3_int64 size) {
  if (const int fault = disk->before_operation(); fault != SQLITE_OK) {
    return fault;
  }
  const Handle& handle = disk->handles_.at(file);
  disk->files_[handle.path].unsynced.push_back({static_cast<std::size_t>(size), std::nullopt});
  return handle.real->xTruncate(file, size);
}

// Only the model of the disk is synced.
int FaultyDisk::sync(sqlite3_file* file, int /*flags*/) {
  if (const int fault = disk->before_operation(); fault != SQLITE_OK) {
    return fault;
  }
  File& model = disk->files_[disk->handles_.at(file).path];
  for (const Write& unsynced : std::exchange(model.unsynced, {})) {
    unsynced.apply(model.synced);
  }
  return SQLITE_OK;
}

}  // namespace vkvet
