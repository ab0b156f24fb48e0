#pragma once

#include "db/store/history.hpp"
#include "quirks/matching/rule.hpp"
#include "server/http/budget.hpp"
#include "server/http/http.hpp"
#include "server/http/metrics.hpp"
#include "server/memos.hpp"
#include "server/settings_advice.hpp"
#include "workflows/explain/explain.hpp"

namespace vkvet {

// Everything that the server does, apart from the network. Any number of threads may use it.
class Service {
 public:
  // Opens or creates the folder's history, and reads its rules.
  explicit Service(const std::filesystem::path& folder);

  // Routes, authenticates and answers a whole request. Never throws: a failure is a response.
  Response answer(Request request);

  // The two halves of answer(), so that a request can be refused before its body is read. admit() adds the path's
  // parameters and the token to the request, and throws if it is refused.
  const Route& admit(Request& request);
  Response handle(const Route& route, Request& request);

  // Turns away the requests that are waiting for their turn.
  void close();

  History history;
  const std::vector<Rule> rules;  // Without this machine's overrides, which are no one else's business.
  const std::vector<Route> routes;
  // For `explain`. The server knows no kernels, so the program that does sets this before the first request.
  CasePlanner plan = [](std::string_view, const Capabilities&) -> PlannedCase {
    throw InputError("no case is known here");
  };
  SettingsAdviser advise = [](const Policy&) { return std::vector<SettingsAdvice>(); };
  // Only for a server that no other machine can reach.
  LocalSettingsReader local_settings = [](const Device&) { return std::vector<LocalSettings>(); };
  Memos memos;
  Metrics metrics;
  std::mutex publishing;  // Held while the served policy file is brought up to date and opened.

 private:
  Budget readers_;
  Budget parsing_;
};

}  // namespace vkvet
