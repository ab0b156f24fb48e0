#pragma once

#include "server/service.hpp"

namespace vkvet {

struct ListenOptions {
  std::string host = "127.0.0.1";
  std::uint16_t port = 8420;  // 0 takes a free one.
  std::string certificate;    // With `key`, for TLS.
  std::string key;
  std::vector<std::string> allowed_hosts;  // Names that clients may use, besides loopback's.
  bool log_requests = true;
};

// Serves HTTP on threads of its own until it is destroyed, which lets requests in progress end first.
class Listener {
 public:
  // Returns once connections are accepted. Throws if the port cannot be had.
  Listener(Service& service, const ListenOptions& options);
  ~Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;

  // "http://127.0.0.1:8420".
  std::string url() const;
  bool is_on_loopback() const;

  // False once accepting has failed for good.
  bool is_accepting() const;

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace vkvet
