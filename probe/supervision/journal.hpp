#pragma once

// A probe may take its machine down, so it writes what it is about to do, and what it found, to a file in the data
// folder. The file is JSON, one record a line: the plan, then each step. It is removed once the runs are stored.

#include "base/os/file.hpp"
#include "probe/planning/plan.hpp"
#include "quirks/model/run.hpp"

namespace vkvet {

// How far the probe of one device has come.
struct JournalEntry {
  std::string uuid;                       // Tells twin GPUs apart.
  Run run;                                // Has every planned result; has an id once it is finished.
  std::map<std::string, double> seconds;  // How long each result that is done took, by id.
  std::string in_flight;                  // The result that was started and did not come back.
  std::string boot;  // The kernel's id for the boot in which it started; empty after an orderly stop.

  bool is_finished() const { return !run.id.empty(); }
  bool is_pending(const Result& result) const;
  // Whether the machine was restarted with `in_flight` running, which may have been the cause.
  bool went_down() const;
  // The result in flight as a hang, if the machine went down. A single one denies nothing, but is not run again
  // unasked.
  std::optional<Result> hang() const;
  // A sentence that names the result in flight; empty if there is none.
  std::string interruption() const;
  // The run as it stands, with the reason on each result that is pending. Empty if nothing was started.
  std::optional<Run> run_so_far() const;
};

struct JournalStep;

class Journal {
 public:
  static constexpr std::uint32_t kVersion = 1;

  // Starts a new file in the data folder `home`.
  static Journal create(const std::filesystem::path& home, ProbeRequest request, std::vector<JournalEntry> entries);

  // The journals whose probes have died, oldest first. They are ours until destroyed. One that cannot be read, or is
  // from a newer vkvet, is left as it is, with a warning.
  static std::vector<Journal> abandoned(const std::filesystem::path& home);

  // Whether a probe is running or did not end. Unlike abandoned(), this takes no lock.
  static bool exists_in(const std::filesystem::path& home);

  const ProbeRequest& request() const { return request_; }
  const std::vector<JournalEntry>& entries() const { return entries_; }

  // Returns once this and all before it are on the disk.
  void start(std::size_t entry, const std::string& result_id);
  // Replaces the result with this id, or adds one.
  void record(std::size_t entry, const Result& result, double seconds);
  void note(std::size_t entry, const std::map<std::string, std::string>& notes);
  // The probe stops on a signal, so the result in flight is not to blame for a later restart.
  void note_stop(std::size_t entry);
  // Gives the run its id.
  void finish(std::size_t entry);

  void remove();

 private:
  Journal(std::filesystem::path path, File file) : path_(std::move(path)), file_(std::move(file)) {}
  void read();
  void take(const JournalStep& step);
  void apply(const JournalStep& step);

  std::filesystem::path path_;
  File file_;  // Locked, which tells others that its probe lives.
  ProbeRequest request_;
  std::vector<JournalEntry> entries_;
};

}  // namespace vkvet
