#pragma once

// Takes runs back: from this machine's history or a server's, and from the outbox between them.

#include <filesystem>
#include <string>
#include <vector>

namespace vkvet {

struct Retraction {
  std::string run;    // An id, or the start of one.
  std::string token;  // In place of `run`: all that the token of this name uploaded.
  std::string reason;
  std::string server;  // Empty for the data folder's own history.
};

// These return the ids of the runs that changed.
std::vector<std::string> retract(const std::filesystem::path& folder, const Retraction& retraction);
std::vector<std::string> reinstate(const std::filesystem::path& folder, std::string_view run);

// See purge_run(). `server` is empty for the data folder's own history. Returns the whole id.
std::string purge(const std::filesystem::path& folder, const std::string& run, const std::string& server);

}  // namespace vkvet
