#pragma once

#include <arpa/inet.h>
#include <strings.h>

#include <string>

namespace vkvet {

// "example.org:80" gives "example.org", and "[::1]:80" gives "::1".
inline std::string host_without_port(const std::string& authority) {
  return authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                    : authority.substr(0, authority.find(':'));
}

// By spelling alone, since any other name may resolve to loopback one moment and elsewhere the next.
inline bool is_loopback(const std::string& host) {
  in_addr address{};
  return strcasecmp(host.c_str(), "localhost") == 0 || host == "::1" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

}  // namespace vkvet
