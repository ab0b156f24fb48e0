#include "probe/supervision/journal.hpp"

#include <algorithm>
#include <iostream>

#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"
#include "base/os/files.hpp"
#include "base/os/system.hpp"
#include "base/os/this_process.hpp"
#include "base/text/text.hpp"
#include "probe/supervision/notes.hpp"
#include "quirks/formats/run_json.hpp"
#include "quirks/model/privacy.hpp"

namespace vkvet {
namespace fs = std::filesystem;

struct JournalStep {
  std::uint32_t entry = 0;
  std::string started;
  std::string boot;
  std::optional<Result> result;
  double seconds = 0;
  std::map<std::string, std::string> notes;
  std::string run_id;
};

namespace {

constexpr std::size_t kMostBytes = 1 << 30;

struct Header {
  std::uint32_t version = Journal::kVersion;
  ProbeRequest request;
  std::vector<JournalEntry> entries;
};

}  // namespace

template <>
struct Fields<ProbeRequest> {
  static void list(auto& request, auto field) {
    field("drivers", request.drivers);
    field("suite", request.suite);
    field("cases", request.cases);
    field("seed", request.seed);
    field("beyond_limits", request.beyond_limits);
    field("compile_only", request.compile_only);
    field("tuning", request.tuning);
    field("budget_s", request.budget_s);
    field("tune_s", request.tune_s);
    field("rounds", request.rounds);
  }
};

template <>
struct Fields<JournalEntry> {
  static void list(auto& entry, auto field) {
    field("uuid", entry.uuid);
    field("run", entry.run, kRequired);
  }
};

template <>
struct Fields<Header> {
  static void list(auto& header, auto field) {
    field("version", header.version, kRequired);
    if (header.version > Journal::kVersion) {
      throw InputError("it is from a newer vkvet");
    }
    field("request", header.request);
    field("entries", header.entries, kRequired);
  }
};

template <>
struct Fields<JournalStep> {
  static void list(auto& step, auto field) {
    field("entry", step.entry, kRequired);
    field("started", step.started);
    field("boot", step.boot);
    field("result", step.result);
    field("seconds", step.seconds);
    field("notes", step.notes);
    field("run_id", step.run_id);
  }
};

bool JournalEntry::is_pending(const Result& result) const {
  return result.outcome == Outcome::kSkipped && !seconds.contains(result.id());
}

bool JournalEntry::went_down() const { return !in_flight.empty() && !boot.empty() && boot != boot_id(); }

std::optional<Result> JournalEntry::hang() const {
  const auto found = std::ranges::find(run.results, in_flight, &Result::id);
  if (!went_down() || found == run.results.end()) {
    return std::nullopt;
  }
  Result result = *found;
  result.outcome = Outcome::kTimeout;
  result.skip.reset();
  result.detail = "it was in flight when the machine went down";
  result.attempts += is_pending(*found) ? 0 : 1;
  ++result.failures;
  result.samples_us.clear();
  result.rounds_us.clear();
  result.findings.clear();
  return result;
}

std::string JournalEntry::interruption() const {
  if (in_flight.empty()) {
    return "";
  }
  return in_flight + (went_down() ? " was in flight, and the machine has been restarted since" : " was in flight");
}

std::optional<Run> JournalEntry::run_so_far() const {
  if (is_finished()) {
    return run;
  }
  if (seconds.empty() && in_flight.empty()) {
    return std::nullopt;
  }
  Run partial = run;
  partial.notes[kIncompleteNote] = "the probe was interrupted" + (in_flight.empty() ? "" : " in " + in_flight);
  const auto hung = hang();
  for (Result& result : partial.results) {
    if (hung && result.id() == in_flight) {
      result = *hung;
    } else if (is_pending(result)) {
      result.skip = SkipReason::kHost;
      result.detail =
          result.id() == in_flight ? "in flight when the probe was interrupted" : "the probe was interrupted";
    }
  }
  partial.id = make_run_id(partial);
  return partial;
}

Journal Journal::create(const fs::path& home, ProbeRequest request, std::vector<JournalEntry> entries) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const fs::path path = home / "journals" / formatted("{:020}-{}.jsonl", now, process_id());
  fs::create_directories(path.parent_path());
  // Others see the file only once it is locked and has its plan.
  const fs::path draft = temporary_beside(path);
  Journal journal(path, File::open(draft, Access::kCreate));
  journal.request_ = std::move(request);
  journal.entries_ = std::move(entries);
  try {
    journal.file_.lock(Lock::kExclusive);
    journal.file_.append(dump_json(json_fields::write(Header{kVersion, journal.request_, journal.entries_})));
    replace_file(draft, path);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
  return journal;
}

bool Journal::exists_in(const fs::path& home) {
  std::error_code no_folder;
  return std::ranges::any_of(fs::directory_iterator(home / "journals", no_folder),
                             [](const fs::path& path) { return path.extension() == ".jsonl"; });
}

std::vector<Journal> Journal::abandoned(const fs::path& home) {
  std::error_code no_folder;
  const std::set<fs::path> paths(fs::directory_iterator(home / "journals", no_folder), {});
  std::vector<Journal> journals;
  for (const fs::path& path : paths) {
    auto file = path.extension() == ".jsonl" ? File::try_open(path, Access::kAppend) : std::nullopt;
    // Its probe may have removed it just before letting go of the lock.
    if (!file || !file->try_lock(Lock::kExclusive) || !fs::exists(path)) {
      continue;
    }
    try {
      Journal journal(path, std::move(*file));
      journal.read();
      journals.push_back(std::move(journal));
    } catch (const InputError& error) {
      std::cerr << formatted("vkvet: left the journal {} as it is: {}\n", path.string(), error.what());
    }
  }
  return journals;
}

void Journal::read() {
  const std::string text = read_file(path_, kMostBytes);
  const std::vector<std::string_view> lines = split(text, '\n');
  auto header = read_json<Header>(parse_json(lines.empty() ? "" : lines.front()));
  request_ = std::move(header.request);
  entries_ = std::move(header.entries);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    try {
      apply(read_json<JournalStep>(parse_json(line)));
    } catch (const InputError&) {
      continue;  // A line that was being written when the probe died.
    }
  }
}

void Journal::start(std::size_t entry, const std::string& result_id) {
  take({.entry = static_cast<std::uint32_t>(entry), .started = result_id, .boot = boot_id()});
  file_.sync();
}

void Journal::note_stop(std::size_t entry) {
  take({.entry = static_cast<std::uint32_t>(entry), .started = entries_.at(entry).in_flight});
}

void Journal::record(std::size_t entry, const Result& result, double seconds) {
  JournalStep step{.entry = static_cast<std::uint32_t>(entry), .result = result, .seconds = seconds};
  scrub(*step.result);
  take(step);
}

void Journal::note(std::size_t entry, const std::map<std::string, std::string>& notes) {
  JournalStep step{.entry = static_cast<std::uint32_t>(entry)};
  for (const auto& [name, text] : notes) {
    step.notes[name] = without_folders(text);
  }
  take(step);
}

void Journal::finish(std::size_t entry) {
  take({.entry = static_cast<std::uint32_t>(entry), .run_id = make_run_id(entries_.at(entry).run)});
}

void Journal::remove() { fs::remove(path_); }

void Journal::take(const JournalStep& step) {
  const std::string line = dump_json(json_fields::write(step));
  // The newline comes first, to end a line that an earlier death left unfinished.
  file_.append("\n" + line);
  // Read back, since a driver's invalid UTF-8 changes on the way and a later reader must get this very state.
  apply(read_json<JournalStep>(parse_json(line)));
}

void Journal::apply(const JournalStep& step) {
  if (step.entry >= entries_.size()) {
    throw InputError("a step is about no device");
  }
  JournalEntry& entry = entries_[step.entry];
  entry.in_flight = step.started;
  entry.boot = step.boot;
  entry.run.id = step.run_id;
  for (const auto& [name, text] : step.notes) {
    entry.run.notes[name] = text;
  }
  if (step.result) {
    auto& results = entry.run.results;
    const auto known = std::ranges::find_if(results, [&](const Result& result) {
      return result.case_id == step.result->case_id && result.variant == step.result->variant;
    });
    if (known == results.end()) {
      results.push_back(*step.result);
    } else {
      *known = *step.result;
    }
    entry.seconds[step.result->id()] = step.seconds;
  }
}

}  // namespace vkvet
