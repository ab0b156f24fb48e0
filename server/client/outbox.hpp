#pragma once

#include <span>

#include "server/client/client.hpp"

namespace vkvet {

struct Delivery {
  std::vector<std::string> stored;             // The ids of the runs that were new to the server.
  std::vector<std::string> known;              // It had these already.
  std::map<std::string, std::string> refused;  // Why, by id. No retry can help: their files are set aside.
  std::vector<std::string> kept;               // Still in the outbox.
  std::string why_kept;
  bool server_away = false;  // Otherwise they were kept for a fault on this side, such as a revoked token.
};

// Puts the runs into the server's outbox in the data folder, durably, then sends all that it holds, earlier ones too.
// A run leaves the outbox only once the server has acknowledged it. No reply of the server's makes this throw.
Delivery deliver(Client& client, const std::filesystem::path& folder, std::span<const Run> runs = {});

// A line for each kind of outcome, for a person.
std::string describe(const Delivery& delivery);

void to_json(Json& json, const Delivery& delivery);

}  // namespace vkvet
