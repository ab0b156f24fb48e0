#pragma once

#include <span>

#include "db/import/report.hpp"
#include "db/store/history.hpp"

namespace vkvet {

struct Rejection {
  std::filesystem::path file;
  std::string reason;  // Names the file.
};

struct ImportTotals {
  std::size_t files = 0;  // Done so far, the rejected ones included.
  std::size_t new_runs = 0;
  std::size_t known_runs = 0;
  std::size_t new_reports = 0;
  std::size_t known_reports = 0;
  std::vector<Rejection> rejected;
};

struct InputFile {
  std::filesystem::path path;
  std::uintmax_t bytes = 0;
};

// The named files, and those below the named folders that are not hidden. What cannot be listed goes to `rejected`.
std::vector<InputFile> list_input_files(std::span<const std::string> files_and_folders,
                                        std::vector<Rejection>& rejected);

// Reads files on every core and stores them in their order, each whole or not at all. `progress` is called after each
// batch is durable. Does not refresh the policy.
void import_files(History& history, std::span<const InputFile> files, const LogReader& read_log, ImportTotals& totals,
                  const std::function<void()>& progress);

}  // namespace vkvet
