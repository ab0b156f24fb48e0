#include "base/os/mapped_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <system_error>
#include <utility>

#include "base/os/descriptor.hpp"

namespace vkvet {
namespace {

[[noreturn]] void throw_cannot_map(const std::filesystem::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot map " + path.string());
}

Descriptor open_descriptor(const std::filesystem::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file.is_open()) {
    throw_cannot_map(path, errno);
  }
  return file;
}

std::span<std::byte> map(const Descriptor& file, const std::filesystem::path& path, std::size_t bytes, int protection) {
  if (bytes == 0) {
    return {};
  }
  void* const start = mmap(nullptr, bytes, protection, MAP_SHARED, file.get(), 0);
  if (start == MAP_FAILED) {
    throw_cannot_map(path, errno);
  }
  return {static_cast<std::byte*>(start), bytes};
}

}  // namespace

MappedFile MappedFile::create(const std::filesystem::path& path, std::size_t bytes) {
  const Descriptor file = open_descriptor(path, O_RDWR | O_CREAT | O_EXCL);
  // On a full disk, a write to a page without space would end the process.
  if (const int error = posix_fallocate(file.get(), 0, static_cast<off_t>(bytes)); error != 0) {
    throw_cannot_map(path, error);
  }
  return MappedFile(map(file, path, bytes, PROT_READ | PROT_WRITE));
}

MappedFile MappedFile::open(const std::filesystem::path& path) {
  const Descriptor file = open_descriptor(path, O_RDONLY);
  return MappedFile(map(file, path, std::filesystem::file_size(path), PROT_READ));
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) {
    munmap(bytes_.data(), bytes_.size());
  }
}

MappedFile::MappedFile(MappedFile&& other) noexcept : bytes_(std::exchange(other.bytes_, {})) {}

}  // namespace vkvet
