#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

namespace vkvet {

// A file as memory, which starts on a page. Errors are std::system_error, and name the file.
class MappedFile {
 public:
  // A new file of zeros that only its owner can read, with its space on the disk reserved. What is written to the
  // memory reaches the file however the process ends.
  static MappedFile create(const std::filesystem::path& path, std::size_t bytes);

  // The memory must not be written.
  static MappedFile open(const std::filesystem::path& path);

  ~MappedFile();
  MappedFile(MappedFile&& other) noexcept;
  MappedFile& operator=(MappedFile&&) = delete;

  std::span<std::byte> bytes() const { return bytes_; }

 private:
  explicit MappedFile(std::span<std::byte> bytes) : bytes_(bytes) {}

  std::span<std::byte> bytes_;
};

}  // namespace vkvet
