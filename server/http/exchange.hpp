#pragma once

#include <chrono>

#include "server/http/http.hpp"

namespace vkvet {

// One request, from its head to its reply.
struct Exchange {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  Request request;  // Empty for one that the HTTP library refused by itself.
  const Route* route = nullptr;
  std::size_t body_bytes = 0;   // At most.
  std::size_t reply_bytes = 0;  // Of its body.
  std::string failure;          // Of the server's own.
};

}  // namespace vkvet
