#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "base/json/json.hpp"
#include "quirks/model/run.hpp"
#include "server/client/protocol.hpp"

namespace vkvet {

// The server cannot be reached, or cannot answer now. Trying later may work.
class ServerAway : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Reply {
  int status = 0;
  std::string type;
  std::string etag;
  std::string body;
};

// A vkvet server, for one thread. Every call ends within a time limit, and throws ServerAway if no answer comes.
// Certificates are checked against the system's authorities, or those in $SSL_CERT_FILE. Redirects are not followed.
class Client {
 public:
  // `url` is http(s)://HOST[:PORT][/PREFIX]; anything else is an InputError. The token is sent with POST only, and
  // never in the clear beyond loopback unless $VKVET_ALLOW_HTTP is 1.
  explicit Client(std::string_view url, std::string token = token_from_environment());
  ~Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  // $VKVET_TOKEN, or nothing.
  static std::string token_from_environment();

  // Without a slash at the end.
  const std::string& url() const { return url_; }

  // Whatever the server replies. `method` is GET, HEAD or POST, and `path` is already encoded.
  Reply send(std::string_view method, const std::string& path, const std::string& body = "",
             const HttpFields& headers = {});

  // These throw ServerAway for a 5xx too, and HttpError with the server's reason for any other refusal.
  Json get(const std::string& path);
  Json post(const std::string& path, const std::string& body);

  // Writes the body to `file` and returns its ETag; or returns nothing, if the server's is `etag`.
  std::optional<std::string> download(const std::string& path, const std::filesystem::path& file,
                                      const std::string& etag);

 private:
  struct Transport;
  Reply checked(Reply reply) const;

  std::string url_;
  std::string token_;
  std::unique_ptr<Transport> transport_;
};

}  // namespace vkvet
