#pragma once

// Reads the bodies of requests, within bounds on memory and time.

#include <functional>

#include "server/http/budget.hpp"
#include "server/http/deadlines.hpp"
#include "server/http/exchange.hpp"

namespace vkvet {

HttpError body_too_large(std::size_t limit);

// The memory for bodies. Its parts are apart, so that strangers cannot crowd out uploads, nor one long upload the
// others.
class BodyBudgets {
 public:
  Budget& of(const Exchange& exchange);

  // Turns away the requests that are waiting for memory.
  void close();

 private:
  Budget public_{kMostBodyBytes};
  Budget trusted_{2 * kMostBodyBytes};
  Budget large_uploads_{kMostUploadBytes};
};

// Takes a piece of a body, and returns whether to go on.
using BodySink = std::function<bool(const char* bytes, std::size_t size)>;

// Gives a body to the sink, and returns whether it came whole.
using BodySource = std::function<bool(const BodySink&)>;

// Throws HttpError for a body that has more than `most_bytes`, is cut short or comes too slowly.
std::string read_body(const BodySource& source, std::size_t most_bytes, ConnectionDeadlines& deadlines,
                      const Endpoint& peer);

}  // namespace vkvet
