#pragma once

// Removes runs for good, where a retraction keeps them on record.

#include "db/store/history.hpp"

namespace vkvet {

// Deletes the run with this id or prefix and all that was derived from it, then rewrites the history and the policy
// files, so that none of its bytes is left in them. Other writers wait meanwhile. Returns the whole id.
// The id of a run that was purged before is accepted, to finish a purge that was cut short.
std::string purge_run(History& history, std::string_view id);

// A purged run is never stored again.
bool is_purged(Connection& db, std::string_view id);

// Row numbers and generations may repeat after a purge, so whatever is kept by them must be kept by this too.
std::int64_t count_purges(Connection& db);

// A number that differs whenever `generation` or the count of purges does.
std::int64_t with_purges(Connection& db, std::int64_t generation);

}  // namespace vkvet
