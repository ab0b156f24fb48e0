#pragma once

// What the HTTP library does not tell about the sockets that it opens.

#include <functional>
#include <optional>
#include <string>

namespace vkvet {

struct Endpoint {
  std::string address;  // In digits: "127.0.0.1", "::1".
  int port = 0;

  auto operator<=>(const Endpoint&) const = default;
};

// Where the socket is bound. Empty for a descriptor that is no internet socket.
std::optional<Endpoint> local_endpoint(int socket);

// Lets a server that restarts have its port at once, and no second server have it too.
void allow_rebinding(int socket);

// Asks `should_cut` about the peer of each connection that this process accepted on the port, and shuts down those for
// which it is true. The thread that serves such a connection then finds it closed.
void cut_connections(int port, const std::function<bool(const Endpoint& peer)>& should_cut);

// Makes writing to a closed connection an error, where it would end the process.
void ignore_broken_pipes();

// "example.org:80" gives "example.org", and "[::1]:80" gives "::1".
std::string host_without_port(const std::string& authority);

// By spelling alone, since any other name may resolve to loopback one moment and elsewhere the next.
bool is_loopback(const std::string& host);

}  // namespace vkvet
