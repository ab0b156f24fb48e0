#include "server/http/bodies.hpp"

#include "base/text/text.hpp"

namespace vkvet {

HttpError body_too_large(std::size_t limit) {
  return {kContentTooLarge, "the body is over the limit of " + format_bytes(limit)};
}

Budget& BodyBudgets::of(const Exchange& exchange) {
  if (exchange.body_bytes > kMostBodyBytes) {
    return large_uploads_;
  }
  return exchange.request.token ? trusted_ : public_;
}

void BodyBudgets::close() {
  for (Budget* budget : {&public_, &trusted_, &large_uploads_}) {
    budget->close();
  }
}

std::string read_body(const BodySource& source, std::size_t most_bytes, ConnectionDeadlines& deadlines,
                      const Endpoint& peer) {
  std::string body;
  body.reserve(most_bytes);
  bool fits = true;
  deadlines.allow(peer, ConnectionDeadlines::kPatience);
  const bool is_whole = source([&](const char* bytes, std::size_t size) {
    deadlines.credit(peer, size);
    fits = body.size() + size <= most_bytes;
    body.append(bytes, fits ? size : 0);
    return fits;
  });
  deadlines.suspend(peer);
  if (!fits) {
    throw body_too_large(most_bytes);
  }
  if (!is_whole) {
    throw HttpError(kRequestTimeout, "the body was cut short, or came too slowly");
  }
  return body;
}

}  // namespace vkvet
