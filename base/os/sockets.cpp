#include "base/os/sockets.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <vector>

#include "base/core/strings.hpp"

namespace vkvet {
namespace {

// `ask` is getsockname() or getpeername().
std::optional<Endpoint> endpoint_of(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t length = sizeof storage;
  if (ask(socket, address, &length) != 0 || (storage.ss_family != AF_INET && storage.ss_family != AF_INET6)) {
    return std::nullopt;
  }
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  const int in_digits = NI_NUMERICHOST | NI_NUMERICSERV;
  if (getnameinfo(address, length, host.data(), host.size(), port.data(), port.size(), in_digits) != 0) {
    return std::nullopt;
  }
  return Endpoint{host.data(), std::stoi(port.data())};
}

std::vector<int> open_descriptors() {
  std::vector<int> numbers;
  std::error_code out_of_descriptors;
  for (const auto& entry : std::filesystem::directory_iterator("/dev/fd", out_of_descriptors)) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  return numbers;
}

bool is_on_port(int socket, int port) {
  const auto local = local_endpoint(socket);
  return local && local->port == port;
}

}  // namespace

std::optional<Endpoint> local_endpoint(int socket) { return endpoint_of(socket, getsockname); }

void allow_rebinding(int socket) {
  const int on = 1;
  setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
}

// Another thread may close a descriptor at any time, and its number may then be another connection's or a database's.
// That is harmless to shutdown(), which does nothing to a file. It would not be to a duplicate of the descriptor:
// closing that would release the process's locks on the database.
void cut_connections(int port, const std::function<bool(const Endpoint& peer)>& should_cut) {
  for (const int socket : open_descriptors()) {
    const auto peer = is_on_port(socket, port) ? endpoint_of(socket, getpeername) : std::nullopt;
    if (peer && should_cut(*peer) && endpoint_of(socket, getpeername) == peer) {
      shutdown(socket, SHUT_RDWR);
    }
  }
}

void ignore_broken_pipes() { std::signal(SIGPIPE, SIG_IGN); }

std::string host_without_port(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

bool is_loopback(const std::string& host) {
  in_addr address{};
  const bool is_ipv4 = inet_pton(AF_INET, host.c_str(), &address) == 1;
  return lower_case(host) == "localhost" || host == "::1" || (is_ipv4 && host.starts_with("127."));
}

}  // namespace vkvet
