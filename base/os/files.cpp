#include "base/os/files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <fstream>
#include <iostream>

#include "base/core/error.hpp"
#include "base/os/host/environment.hpp"
#include "base/os/host/host.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void throw_cannot_write(const fs::path& path, int error) {
  throw std::system_error(error, std::generic_category(), "cannot write " + path.string());
}

void sync(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  close(descriptor);
  if (error != 0) {
    throw_cannot_write(path, error);
  }
}

}  // namespace

fs::path data_folder() {
  if (const auto folder = find_data_folder()) {
    return fs::absolute(*folder);
  }
  throw std::runtime_error("there is no data folder: set VKVET_HOME or HOME");
}

fs::path install_folder() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string read_file(const fs::path& path, std::size_t most_bytes) {
  std::ifstream opened(path == "-" ? "" : path, std::ios::binary);
  std::istream& file = path == "-" ? std::cin : opened;  // /dev/stdin cannot be opened when it is a socket.
  std::string content;
  std::array<char, 1 << 16> block;
  while (file.read(block.data(), block.size()).gcount() > 0) {
    content.append(block.data(), static_cast<std::size_t>(file.gcount()));
    if (content.size() > most_bytes) {
      throw InputError(formatted("{} is larger than the limit of {}", path.string(), format_bytes(most_bytes)));
    }
  }
  if (!file.eof()) {
    throw InputError(formatted("cannot read {}: {}", path.string(), std::string_view(std::strerror(errno))));
  }
  return content;
}

bool is_writable(const fs::path& folder) { return access(folder.c_str(), W_OK | X_OK) == 0; }

bool is_program(const fs::path& file) {
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) && access(file.c_str(), X_OK) == 0;
}

std::optional<fs::path> find_program(const std::string& name) {
  const bool is_path = name.find('/') != std::string::npos;
  const std::string folders = is_path ? "." : environment_variable("PATH").value_or("");
  for (const std::string_view folder : split(folders, kPathListSeparator)) {
    if (const fs::path file = fs::path(folder) / name; is_program(file)) {
      return fs::absolute(file).lexically_normal();
    }
  }
  return std::nullopt;
}

void check_writable(const fs::path& file) {
  if (file.empty() || fs::is_other(file)) {
    return;
  }
  if (fs::is_directory(file)) {
    throw InputError(formatted("cannot write {}: it is a folder", file.string()));
  }
  if (!is_writable(fs::weakly_canonical(fs::absolute(file)).parent_path())) {
    throw InputError(formatted("cannot write {}: {}", file.string(), std::generic_category().message(errno)));
  }
}

void write_file(const fs::path& path, std::string_view content) {
  // A terminal, a pipe or /dev/null is written to, not replaced.
  const bool in_place = fs::is_other(path);
  const fs::path target = in_place ? path : fs::weakly_canonical(path);
  const fs::path written = in_place ? path : temporary_beside(target);
  try {
    std::ofstream file(written, std::ios::binary);
    file << content;
    file.close();
    if (!file) {
      throw_cannot_write(path, errno);
    }
    if (!in_place) {
      replace_file(written, target);
    }
  } catch (const std::system_error&) {
    if (!in_place) {
      unlink(written.c_str());
    }
    throw;
  }
}

void replace_file(const fs::path& finished, const fs::path& path) {
  sync(finished);
  if (rename(finished.c_str(), path.c_str()) != 0) {
    throw_cannot_write(path, errno);
  }
  sync(fs::absolute(path).parent_path());
}

fs::path temporary_beside(const fs::path& path) {
  static std::atomic<unsigned> count;
  return formatted("{}.{}-{}.tmp", path.string(), getpid(), count++);
}

}  // namespace vkvet
