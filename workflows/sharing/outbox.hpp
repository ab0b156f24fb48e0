#pragma once

// Runs wait in outbox/ of the data folder, in a folder for each server, until that server has acknowledged them.

#include <span>

#include "base/json/json.hpp"
#include "quirks/model/run.hpp"
#include "server/client/client.hpp"

namespace vkvet {

struct Delivery {
  std::vector<std::string> stored;             // The ids of the runs that were new to the server.
  std::vector<std::string> known;              // It had these already.
  std::vector<std::string> purged;             // Its admin removed these for good.
  std::vector<std::string> retracted;          // Not sent, since they are retracted or purged on this machine.
  std::map<std::string, std::string> refused;  // Why, by id. No retry can help: their files are set aside.
  std::vector<std::string> kept;               // Still in the outbox.
  std::string why_kept;
  bool server_away = false;  // Otherwise they were kept for a fault on this side, such as a revoked token.
};

// Puts the runs into the server's outbox in the data folder, durably, then sends all that it holds, earlier ones too.
// No reply of the server's makes this throw.
Delivery deliver(Client& client, const std::filesystem::path& folder, std::span<const Run> runs = {});

// The whole id of the one run, in any server's outbox, whose id starts so. Throws InputError if there are several.
std::optional<std::string> find_in_outbox(const std::filesystem::path& folder, std::string_view prefix);

// Keeps the run from being sent to any server. Its files are set aside, since they may be its only copy.
void withdraw_from_outbox(const std::filesystem::path& folder, std::string_view id);

// Deletes the run's files, those that were set aside too.
void erase_from_outbox(const std::filesystem::path& folder, std::string_view id);

// A line for each kind of outcome, for a person.
std::string describe(const Delivery& delivery);

void to_json(Json& json, const Delivery& delivery);

}  // namespace vkvet
