#pragma once

// The part of the step from format 1 of history.db that SQL cannot do.

#include "db/store/history.hpp"

namespace vkvet {

// Rewrites the stored records in the current encoding, scrubs the runs, and derives all the rest anew. It runs after
// the step's SQL, in the same transaction.
void upgrade_from_format_1(Connection& db);

// Once that is committed: has the scrubbed bytes leave the history and the policy files beside it. Call it on every
// opening. It does nothing unless an upgrade has yet to finish, as after a kill.
void finish_upgrade(History& history);

}  // namespace vkvet
