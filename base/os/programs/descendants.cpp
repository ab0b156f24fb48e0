#include "base/os/programs/descendants.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <sstream>

#include "base/core/strings.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

struct Status {
  int id = 0;
  int parent = 0;
  bool has_ended = false;
  bool waits_for_disk = false;
  std::uint64_t cpu_ticks = 0;
};

fs::path folder_of(int id) { return fs::path("/proc") / std::to_string(id); }

// Empty if the folder is gone, as that of a process may be at any moment.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); entry != fs::directory_iterator(); entry.increment(gone)) {
    entries.push_back(entry->path());
  }
  return entries;
}

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

std::optional<Status> read_status(int id) {
  // The fields of /proc/ID/stat, counted from the one after the name, which may itself hold spaces and brackets.
  constexpr std::size_t kState = 0;
  constexpr std::size_t kParent = 1;
  constexpr std::size_t kCpuTimes[]{11, 12, 13, 14};
  constexpr std::size_t kThreads = 17;
  std::string text;
  std::getline(std::ifstream(folder_of(id) / "stat"), text, '\0');
  const std::vector<std::string> fields = words_of(text.substr(text.rfind(')') + 1));
  if (fields.size() <= kThreads) {
    return std::nullopt;
  }
  // The state is that of the first thread, which may end before the others.
  Status status{.id = id,
                .parent = std::stoi(fields[kParent]),
                .has_ended = fields[kState] == "Z" && fields[kThreads] == "1",
                .waits_for_disk = fields[kState] == "D"};
  for (const std::size_t field : kCpuTimes) {
    status.cpu_ticks += std::stoull(fields[field]);
  }
  return status;
}

// Each as a descriptor's link names it.
std::set<std::string> listening_sockets() {
  struct SocketTable {
    const char* file;
    std::size_t inode_column;
    std::string_view listening;  // In the state's column.
  };
  constexpr std::size_t kStateColumn = 3;
  constexpr SocketTable kTables[]{
      {"/proc/net/tcp", 9, "0A"}, {"/proc/net/tcp6", 9, "0A"}, {"/proc/net/unix", 6, "00010000"}};
  std::set<std::string> sockets;
  for (const SocketTable& table : kTables) {
    std::ifstream file(table.file);
    for (std::string line; std::getline(file, line);) {
      const std::vector<std::string> columns = words_of(line);
      if (columns.size() > table.inode_column && columns[kStateColumn] == table.listening) {
        sockets.insert(concat("socket:[", columns[table.inode_column], "]"));
      }
    }
  }
  return sockets;
}

}  // namespace

void adopt_orphans() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

Descendants::Descendants() {
  std::map<int, std::vector<Status>> children_of;
  for (const fs::path& entry : entries_of("/proc")) {
    const auto id = static_cast<int>(std::strtol(entry.filename().c_str(), nullptr, 10));
    if (const std::optional<Status> status = id > 0 ? read_status(id) : std::nullopt) {
      children_of[status->parent].push_back(*status);
    }
  }
  const Seconds tick(1.0 / static_cast<double>(sysconf(_SC_CLK_TCK)));
  std::vector<int> parents{getpid()};
  while (!parents.empty()) {
    const int parent = parents.back();
    parents.pop_back();
    for (const Status& child : children_of[parent]) {
      parents.push_back(child.id);
      cpu_time_ += tick * child.cpu_ticks;
      waits_for_disk_ = waits_for_disk_ || child.waits_for_disk;
      if (!child.has_ended) {
        ids_.push_back(child.id);
      }
    }
  }
}

bool Descendants::any_listens() const {
  const std::set<std::string> sockets = listening_sockets();
  for (const int id : ids_) {
    for (const fs::path& descriptor : entries_of(folder_of(id) / "fd")) {
      if (std::error_code closed; sockets.contains(fs::read_symlink(descriptor, closed))) {
        return true;
      }
    }
  }
  return false;
}

bool Descendants::any_has_loaded(std::string_view library) const {
  return std::ranges::any_of(ids_, [&](int id) {
    std::string mappings;
    std::getline(std::ifstream(folder_of(id) / "maps"), mappings, '\0');
    return mappings.find(library) != std::string::npos;
  });
}

void Descendants::send(int signal) const {
  for (const int id : ids_) {
    kill(id, signal);
  }
}

}  // namespace vkvet
