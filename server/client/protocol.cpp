#include "server/client/protocol.hpp"

#include "base/text/text.hpp"

namespace vkvet {

std::string url_encoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = std::isalnum(byte) || c == '-' || c == '_' || c == '.' || c == '~';
    encoded += is_plain ? std::string(1, c) : formatted("%{:02X}", byte);
  }
  return encoded;
}

}  // namespace vkvet
