#include "workflows/sharing/retraction.hpp"

#include <nlohmann/json.hpp>

#include "base/text/text.hpp"
#include "db/runs/policy_store.hpp"
#include "db/runs/purge.hpp"
#include "db/runs/runs.hpp"
#include "db/store/errors.hpp"
#include "workflows/sharing/outbox.hpp"

namespace vkvet {
namespace fs = std::filesystem;
namespace {

using RunIds = std::vector<std::string>;

void require_history(const fs::path& folder) {
  if (!History::exists(folder)) {
    throw NotFound(formatted("there is no history in {}", folder.string()));
  }
}

RunIds change_history(const fs::path& folder, const std::function<RunIds(Connection&)>& change) {
  require_history(folder);
  History history(folder);
  RunIds ids;
  {
    Transaction db = history.write();
    ids = change(db);
    db.commit();
  }
  refresh_policy(history);
  return ids;
}

Json post_to(const std::string& server, const std::string& path) {
  try {
    return Client(server).post(path, "");
  } catch (const HttpError& refusal) {
    if (refusal.status == kNotFound) {
      throw NotFound(refusal.what());
    }
    throw InputError(refusal.what());
  }
}

RunIds retract_stored(const fs::path& folder, const Retraction& retraction) {
  const bool by_token = retraction.run.empty();
  if (!retraction.server.empty()) {
    const std::string what =
        by_token ? "tokens/" + url_encoded(retraction.token) : "runs/" + url_encoded(retraction.run);
    return post_to(retraction.server, formatted("/api/v1/{}/retract?reason={}", what, url_encoded(retraction.reason)))
        .at("retracted");
  }
  const std::string reason = retraction.reason.empty() ? "no reason given" : retraction.reason;
  return change_history(folder, [&](Connection& db) {
    return by_token ? retract_token_runs(db, retraction.token, reason) : retract_run(db, retraction.run, reason);
  });
}

std::string purge_stored(const fs::path& folder, const std::string& run, const std::string& server) {
  if (!server.empty()) {
    return post_to(server, formatted("/api/v1/runs/{}/purge", url_encoded(run))).at("purged");
  }
  require_history(folder);
  History history(folder);
  return purge_run(history, run);
}

std::string describe_away(const ServerAway& away, const std::optional<std::string>& withdrawn) {
  return withdrawn ? formatted("run {} has left the outbox, but {}", *withdrawn, away.what()) : away.what();
}

}  // namespace

RunIds retract(const fs::path& folder, const Retraction& retraction) {
  const std::optional<std::string> waiting = find_in_outbox(folder, retraction.run);
  // First, since a run usually waits because its server is away.
  if (waiting && !retraction.server.empty()) {
    withdraw_from_outbox(folder, *waiting);
  }
  try {
    return retract_stored(folder, retraction);
  } catch (const NotFound&) {
    if (!waiting) {
      throw;
    }
    withdraw_from_outbox(folder, *waiting);
    return {*waiting};
  } catch (const ServerAway& away) {
    throw ServerAway(describe_away(away, waiting));
  }
}

RunIds reinstate(const fs::path& folder, std::string_view run) {
  return change_history(folder, [&](Connection& db) { return reinstate_run(db, run); });
}

std::string purge(const fs::path& folder, const std::string& run, const std::string& server) {
  const std::optional<std::string> waiting = find_in_outbox(folder, run);
  // First, or the next upload would send it to a server that is away now, or that has not got it yet.
  if (waiting && !server.empty()) {
    erase_from_outbox(folder, *waiting);
  }
  try {
    std::string id = purge_stored(folder, run, server);
    erase_from_outbox(folder, id);
    return id;
  } catch (const NotFound&) {
    if (!waiting) {
      throw;
    }
    erase_from_outbox(folder, *waiting);
    return *waiting;
  } catch (const ServerAway& away) {
    throw ServerAway(describe_away(away, waiting));
  }
}

}  // namespace vkvet
