#include "db/store/tokens.hpp"

#include <openssl/rand.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>

#include "base/text/text.hpp"
#include "db/store/errors.hpp"

namespace vkvet {
namespace {

constexpr std::string_view kSecretPrefix = "vkvet_";
constexpr std::size_t kLongestName = 64;

using Bytes = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

// A secret has 256 random bits, so a fast hash with no salt is enough.
std::string sha256(std::string_view secret) {
  Bytes digest{};
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest.data());
  return hexadecimal(digest);
}

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) || c == '-' || c == '_' || c == '.';
}

Token read_token(const Query& row) {
  return {.row = row.integer(0),
          .name = row.text(1),
          .admin = row.integer(2) != 0,
          .created = row.text(3),
          .revoked = row.optional_text(4),
          .runs = row.integer(5)};
}

}  // namespace

bool holds_secret(std::string_view text) {
  const std::size_t at = text.find(kSecretPrefix);
  return at != std::string_view::npos && text.size() - at >= kSecretPrefix.size() + 2 * sizeof(Bytes);
}

std::string create_token(Connection& db, std::string_view name, bool admin) {
  if (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, is_name_character)) {
    throw InputError("a token's name must be 1 to 64 letters, digits, dots, hyphens or underscores");
  }
  Bytes random{};
  if (RAND_bytes(random.data(), random.size()) != 1) {
    throw std::runtime_error("the system gave no random bytes for the token");
  }
  std::string secret = concat(kSecretPrefix, hexadecimal(random));
  if (db.execute("INSERT INTO tokens VALUES (NULL, ?, ?, ?, strftime('%FT%TZ'), NULL) ON CONFLICT DO NOTHING",
                 {name, sha256(secret), admin}) == 0) {
    throw Conflict(formatted("a token named {} exists, or once did: choose another name", name));
  }
  return secret;
}

std::vector<Token> list_tokens(Connection& db) {
  std::vector<Token> tokens;
  for (Query rows = db.query("SELECT row, name, admin, created, revoked, "
                             "(SELECT count(*) FROM runs WHERE token = tokens.row) FROM tokens ORDER BY name");
       rows.next();) {
    tokens.push_back(read_token(rows));
  }
  return tokens;
}

void revoke_token(Connection& db, std::string_view name) {
  if (db.execute("UPDATE tokens SET revoked = coalesce(revoked, strftime('%FT%TZ')) WHERE name = ?", {name}) == 0) {
    throw NotFound(formatted("no token is named '{:.80}'", name));
  }
}

std::optional<Token> authenticate(Connection& db, std::string_view secret) {
  Query row = db.query("SELECT row, name, admin, created, revoked, 0 FROM tokens WHERE sha256 = ? AND revoked IS NULL",
                       {sha256(secret)});
  return row.next() ? std::optional(read_token(row)) : std::nullopt;
}

}  // namespace vkvet
