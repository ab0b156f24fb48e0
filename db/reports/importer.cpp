#include "db/reports/importer.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "db/import/report.hpp"
#include "db/reports/capabilities.hpp"
#include "db/runs/runs.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

// One batch is read while the one before it is stored, so these bound the memory, and the wait of other writers.
constexpr std::uintmax_t kBatchBytes = 32 << 20;
constexpr std::size_t kBatchFiles = 1000;
constexpr unsigned kMostThreads = 8;

struct ReadFile {
  FileContents contents;
  std::string error;
};

void list_folder(const fs::path& folder, std::vector<InputFile>& files, std::vector<Rejection>& rejected) {
  std::vector<fs::path> folders{folder};
  while (!folders.empty()) {
    const fs::path current = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    for (fs::directory_iterator entry(current, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code unreadable;  // Reading the file will say why.
      if (entry->path().filename().string().starts_with('.') || entry->is_other(unreadable)) {
        continue;
      }
      if (!entry->is_directory(unreadable)) {
        files.push_back({entry->path(), entry->file_size(unreadable)});
      } else if (!entry->is_symlink(unreadable)) {
        folders.push_back(entry->path());
      }
    }
    if (error) {
      rejected.push_back({current, formatted("cannot list {}: {}", current.string(), error.message())});
    }
  }
}

std::span<const InputFile> take_batch(std::span<const InputFile>& files) {
  std::size_t count = 0;
  for (std::uintmax_t bytes = 0; count < std::min(files.size(), kBatchFiles) && bytes < kBatchBytes; ++count) {
    bytes += std::min(files[count].bytes, kBatchBytes);
  }
  const std::span<const InputFile> batch = files.first(count);
  files = files.subspan(count);
  return batch;
}

ReadFile read_one(const fs::path& path, const LogReader& read_log) {
  try {
    return {read_report_file(path, read_log)};
  } catch (const InputError& error) {
    return {{}, error.what()};
  }
}

std::vector<ReadFile> read_batch(std::span<const InputFile> batch, const LogReader& read_log) {
  std::vector<ReadFile> read(batch.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> workers(std::clamp(std::thread::hardware_concurrency(), 1U, kMostThreads));
  for (std::future<void>& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      for (std::size_t index = next++; index < batch.size(); index = next++) {
        read[index] = read_one(batch[index].path, read_log);
      }
    });
  }
  std::ranges::for_each(workers, &std::future<void>::get);
  return read;
}

// Returns why the runs were refused, or nothing.
std::string store_file_runs(Connection& db, const fs::path& path, std::span<const Run> runs, ImportTotals& totals) {
  std::string refusal;
  db.execute("SAVEPOINT file");
  try {
    const auto added =
        static_cast<std::size_t>(std::ranges::count_if(runs, [&](const Run& run) { return store_run(db, run); }));
    totals.new_runs += added;
    totals.known_runs += runs.size() - added;
  } catch (const InputError& error) {
    db.execute("ROLLBACK TO file");
    refusal = formatted("{}: {}", path.string(), std::string_view(error.what()));
  }
  db.execute("RELEASE file");
  return refusal;
}

void store_batch(History& history, std::span<const InputFile> batch, std::vector<ReadFile> read, ImportTotals& totals) {
  Transaction db = history.write();
  CapabilityWriter writer(db);
  for (std::size_t index = 0; index < batch.size(); ++index) {
    auto& [contents, error] = read[index];
    if (!contents.runs.empty()) {
      error = store_file_runs(db, batch[index].path, contents.runs, totals);
    }
    for (const Report& report : contents.reports) {
      ++(writer.add_report(report.device, report.capabilities, report.format) ? totals.new_reports
                                                                              : totals.known_reports);
    }
    if (!error.empty()) {
      totals.rejected.push_back({batch[index].path, error});
    }
  }
  writer.flush();
  db.commit();
  totals.files += batch.size();
}

}  // namespace

std::vector<InputFile> list_input_files(std::span<const std::string> files_and_folders,
                                        std::vector<Rejection>& rejected) {
  std::vector<InputFile> files;
  for (const std::string& name : files_and_folders) {
    std::error_code unreadable;  // Reading the file will say why.
    if (!fs::is_directory(name, unreadable)) {
      files.push_back({name, fs::file_size(name, unreadable)});
      continue;
    }
    const auto first = std::ssize(files);
    list_folder(name, files, rejected);
    if (first == std::ssize(files)) {
      rejected.push_back({name, formatted("{}: the folder holds no files", name)});
    }
    // Shorter names first puts numbered files in their order, and so the reports of one driver near each other.
    std::ranges::sort(files.begin() + first, files.end(), {}, [](const InputFile& file) {
      return std::pair<std::size_t, std::string_view>(file.path.native().size(), file.path.native());
    });
  }
  return files;
}

void import_files(History& history, std::span<const InputFile> files, const LogReader& read_log, ImportTotals& totals,
                  const std::function<void()>& progress) {
  std::span<const InputFile> batch = take_batch(files);
  std::future<std::vector<ReadFile>> reading = std::async(std::launch::async, read_batch, batch, read_log);
  while (!batch.empty()) {
    std::vector<ReadFile> read = reading.get();
    const std::span<const InputFile> next = take_batch(files);
    reading = std::async(std::launch::async, read_batch, next, read_log);
    store_batch(history, batch, std::move(read), totals);
    progress();
    batch = next;
  }
}

}  // namespace vkvet
