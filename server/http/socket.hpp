#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <string>

struct ssl_ctx_st;
struct ssl_st;

namespace vkvet {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

// From PEM files. Throws InputError.
TlsContext load_tls(const std::string& certificate_chain, const std::string& key);

// An accepted connection, with or without TLS, that no client can hold by being slow. It starts with some seconds of
// patience; waiting spends them, and bytes that move earn them back at the least rate that a client may have.
class Socket {
 public:
  // Owns the descriptor. `tls` may be null. Once `stopping` is set, patience is no longer earned.
  Socket(int descriptor, const TlsContext& tls, const std::atomic<bool>& stopping);
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // Waits for the first byte of the next request. False if none comes, or the server stops.
  bool await_request();

  // Like read(2) and write(2), and -1 when patience has run out.
  ssize_t read(char* bytes, std::size_t size);
  ssize_t write(const char* bytes, std::size_t size);

  // Discards what the client is still sending, for a moment: closing on unread data can destroy the reply.
  void linger();

  int descriptor() const { return descriptor_; }

 private:
  using Clock = std::chrono::steady_clock;

  ssize_t fill();
  ssize_t transfer(const char* from, char* to, std::size_t size);
  bool wait(short events);

  int descriptor_;
  std::shared_ptr<ssl_st> tls_;
  const std::atomic<bool>& stopping_;
  Clock::duration patience_{};
  bool idle_ = true;
  std::array<char, 16'384> buffer_;
  std::string_view unread_;
};

}  // namespace vkvet
