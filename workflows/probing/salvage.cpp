#include "workflows/probing/salvage.hpp"

#include <iostream>

#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "probe/supervision/journal.hpp"

namespace vkvet {

void salvage_dead_probes(History& history) {
  for (Journal& journal : Journal::abandoned(history.folder())) {
    for (const JournalEntry& entry : journal.entries()) {
      const std::optional<Run> run = entry.run_so_far();
      const bool is_new = run && store_runs(history, {&*run, 1}) > 0;
      if (is_new) {
        std::cerr << formatted("An earlier probe did not end; what it measured is run {}. {}\n", run->id,
                               printable(entry.interruption()));
      }
    }
    refresh_policy(history);
    journal.remove();
  }
}

void store_continued_run(History& history, const Run& run, const std::optional<Run>& partial) {
  Transaction db = history.write();
  store_run(db, run);
  try {
    if (partial && partial->id != run.id) {
      retract_run(db, partial->id, "continued as run " + run.id);
    }
  } catch (const NotFound&) {
    std::cerr << "The probe had died before it could store anything; nothing is lost\n";
  }
  db.commit();
}

}  // namespace vkvet
