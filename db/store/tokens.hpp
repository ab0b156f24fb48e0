#pragma once

#include <vector>

#include "db/store/sql.hpp"

namespace vkvet {

// The right to write to a server. Only a hash of its secret is stored.
struct Token {
  std::int64_t row = 0;
  std::string name;
  bool admin = false;  // May retract the runs of others, and purge any.
  std::string created;
  std::optional<std::string> revoked;
  std::int64_t runs = 0;  // Only list_tokens() counts them.
};

// Returns the secret. Throws Conflict if the name is taken, also by a revoked token, whose runs still carry it.
std::string create_token(Connection& db, std::string_view name, bool admin = false);

// Whether the text seems to hold a secret, which must then be neither logged nor put into a URL.
bool holds_secret(std::string_view text);

// By name.
std::vector<Token> list_tokens(Connection& db);

// Throws NotFound.
void revoke_token(Connection& db, std::string_view name);

// Empty if the secret is unknown or revoked.
std::optional<Token> authenticate(Connection& db, std::string_view secret);

}  // namespace vkvet
