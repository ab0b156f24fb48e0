#include "workflows/probing/salvage.hpp"

#include <iostream>

#include "base/core/error.hpp"
#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "probe/supervision/journal.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

bool is_stored(History& history, const Run& run) try {
  find_run(history.read(), run.id);
  return true;
} catch (const NotFound&) {
  return false;
}

// A crash may reset the clock, and a history takes no run from the future. Nothing is decided by a run's date.
Run with_possible_date(Run run) {
  try {
    refuse_future_run(run);
  } catch (const InputError&) {
    run.started = utc_now();
    run.id = make_run_id(run);
  }
  return run;
}

}  // namespace

void salvage_dead_probes(History& history) {
  for (Journal& journal : Journal::abandoned(history.folder())) {
    for (const JournalEntry& entry : journal.entries()) {
      const std::optional<Run> measured = entry.run_so_far();
      if (measured && !is_stored(history, *measured)) {
        const Run run = store_continued_run(history, *measured, std::nullopt);
        std::cerr << formatted("An earlier probe did not end; what it measured is run {}. {}\n", run.id,
                               printable(entry.interruption()));
      }
    }
    refresh_policy(history);
    journal.remove();
  }
}

Run store_continued_run(History& history, const Run& measured, const std::optional<Run>& partial) {
  Run run = with_possible_date(measured);
  Transaction db = history.write();
  store_run(db, run);
  try {
    // Or its failures would count twice, and one that was seen once would stand for ever.
    if (const auto early = run.notes.find(kContinuesNote); early != run.notes.end()) {
      retract_run(db, early->second, "continued as run " + run.id);
    }
    if (partial && partial->id != run.id) {
      retract_run(db, partial->id, "continued as run " + run.id);
    }
  } catch (const NotFound&) {
    std::cerr << "The probe had died before it could store anything; nothing is lost\n";
  }
  db.commit();
  return run;
}

}  // namespace vkvet
