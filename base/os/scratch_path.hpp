#pragma once

#include <filesystem>

namespace vkvet {

// Removes whatever is at the path when it ends, a folder with all that is in it too.
class ScratchPath {
 public:
  explicit ScratchPath(std::filesystem::path path) : path_(std::move(path)) {}
  ~ScratchPath() {
    std::error_code absent;
    std::filesystem::remove_all(path_, absent);
  }
  ScratchPath(const ScratchPath&) = delete;
  ScratchPath& operator=(const ScratchPath&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Makes a new folder among the temporary files, which only this user can enter.
std::filesystem::path make_private_folder();

}  // namespace vkvet
