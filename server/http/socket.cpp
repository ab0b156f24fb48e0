#include "server/http/socket.hpp"

#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

constexpr std::chrono::seconds kPatience{5};
constexpr std::chrono::seconds kLinger{1};
constexpr std::chrono::microseconds kEarnedPerByte{61};  // 16 KiB a second.
constexpr int kLookUpMilliseconds = 200;                 // How soon a wait notices that the server stops.

// A count of bytes, or what to wait for before trying again. Neither means the end.
struct Attempt {
  ssize_t bytes = -1;
  short awaited = 0;
};

Attempt try_plain(int descriptor, const char* from, char* to, std::size_t size) {
  const ssize_t bytes = from ? send(descriptor, from, size, MSG_NOSIGNAL) : recv(descriptor, to, size, 0);
  if (bytes < 0 && (errno == EAGAIN || errno == EINTR)) {
    return {.awaited = from ? short{POLLOUT} : short{POLLIN}};
  }
  return {bytes};
}

// The first read makes the handshake.
Attempt try_tls(SSL* tls, const char* from, char* to, std::size_t size) {
  ERR_clear_error();
  std::size_t bytes = 0;
  const int status = from ? SSL_write_ex(tls, from, size, &bytes) : SSL_read_ex(tls, to, size, &bytes);
  switch (SSL_get_error(tls, status)) {
    case SSL_ERROR_NONE:
    case SSL_ERROR_ZERO_RETURN:
      return {static_cast<ssize_t>(bytes)};
    case SSL_ERROR_WANT_READ:
      return {.awaited = POLLIN};
    case SSL_ERROR_WANT_WRITE:
      return {.awaited = POLLOUT};
    default:
      return {};
  }
}

}  // namespace

TlsContext load_tls(const std::string& certificate_chain, const std::string& key) {
  TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  const auto require = [](int status, std::string_view what) {
    if (status != 1) {
      std::array<char, 256> reason{};
      ERR_error_string_n(ERR_get_error(), reason.data(), reason.size());
      throw InputError(formatted("cannot use {}: {}", what, std::string_view(reason.data())));
    }
  };
  require(SSL_CTX_use_certificate_chain_file(context.get(), certificate_chain.c_str()),
          "the certificate " + certificate_chain);
  require(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM), "the key " + key);
  require(SSL_CTX_check_private_key(context.get()), "the key " + key);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  return context;
}

Socket::Socket(int descriptor, const TlsContext& tls, const std::atomic<bool>& stopping)
    : descriptor_(descriptor), stopping_(stopping) {
  fcntl(descriptor_, F_SETFL, O_NONBLOCK);
  if (tls) {
    tls_.reset(SSL_new(tls.get()), SSL_free);
    SSL_set_fd(tls_.get(), descriptor_);
    SSL_set_accept_state(tls_.get());
  }
}

Socket::~Socket() { close(descriptor_); }

bool Socket::await_request() {
  idle_ = true;
  patience_ = kPatience;
  const bool began = !stopping_ && (!unread_.empty() || fill() > 0);
  idle_ = false;
  patience_ = kPatience;
  return began;
}

ssize_t Socket::read(char* bytes, std::size_t size) {
  if (const ssize_t filled = unread_.empty() ? fill() : 1; filled <= 0) {
    return filled;
  }
  const std::size_t count = unread_.copy(bytes, size);
  unread_.remove_prefix(count);
  return static_cast<ssize_t>(count);
}

ssize_t Socket::write(const char* bytes, std::size_t size) { return transfer(bytes, nullptr, size); }

void Socket::linger() {
  if (tls_) {
    SSL_shutdown(tls_.get());
    tls_.reset();
  }
  shutdown(descriptor_, SHUT_WR);
  for (const auto end = Clock::now() + kLinger; Clock::now() < end;) {
    patience_ = end - Clock::now();
    if (fill() <= 0) {
      return;
    }
  }
}

ssize_t Socket::fill() {
  const ssize_t count = transfer(nullptr, buffer_.data(), buffer_.size());
  unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  return count;
}

ssize_t Socket::transfer(const char* from, char* to, std::size_t size) {
  Attempt attempt;
  do {
    attempt = tls_ ? try_tls(tls_.get(), from, to, size) : try_plain(descriptor_, from, to, size);
  } while (attempt.awaited != 0 && wait(attempt.awaited));
  if (attempt.bytes > 0 && !stopping_) {
    patience_ = std::min<Clock::duration>(patience_ + attempt.bytes * kEarnedPerByte, kPatience);
  }
  return attempt.bytes;
}

bool Socket::wait(short events) {
  if (patience_ <= Clock::duration::zero() || (idle_ && stopping_)) {
    return false;
  }
  pollfd polled{descriptor_, events, 0};
  const auto start = Clock::now();
  poll(&polled, 1, kLookUpMilliseconds);
  patience_ -= Clock::now() - start;
  return true;
}

}  // namespace vkvet
