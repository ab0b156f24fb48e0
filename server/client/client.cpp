#include "server/client/client.hpp"

#include <httplib.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/sockets.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostReplyBytes = std::size_t{256} << 20;
constexpr std::size_t kMostDownloadBytes = std::size_t{2} << 30;
constexpr std::chrono::seconds kConnectLimit{10};
constexpr std::chrono::seconds kSilenceLimit{60};
constexpr std::chrono::minutes kCallLimit{10};

struct Url {
  std::string origin;
  std::string prefix;
  bool is_private = false;  // Whether nobody else can read what is sent.
};

bool is_port(std::string_view digits) {
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  return error == std::errc() && end == digits.end() && port != 0;
}

// HOST or [HOST], with or without :PORT.
bool is_authority(const std::string& authority) {
  const std::string host = host_without_port(authority);
  const std::string written = authority.starts_with('[') ? concat("[", host, "]") : host;
  const bool has_port = authority.starts_with(written + ":") && is_port(authority.substr(written.size() + 1));
  const bool is_plain = std::ranges::all_of(host, [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("-_.:").find(static_cast<char>(c)) != std::string_view::npos;
  });
  return !host.empty() && is_plain && (authority == written || has_port);
}

Url parse_url(std::string_view text) {
  const bool is_secure = text.starts_with("https://");
  if ((!is_secure && !text.starts_with("http://")) || text.find_first_of("@?# ") != std::string_view::npos) {
    throw InputError("a server's address has the form https://HOST[:PORT][/PREFIX], or the same with http");
  }
  const std::size_t start = text.find("//") + 2;
  const std::string authority(text_before(text.substr(start), '/'));
  const std::string origin(text.substr(0, start + authority.size()));
  if (!is_authority(authority)) {
    throw InputError(origin + " does not name a host and a port");
  }
  const std::string_view prefix = text.substr(origin.size());
  return {.origin = origin,
          .prefix = std::string(prefix.substr(0, prefix.find_last_not_of('/') + 1)),
          .is_private = is_secure || is_loopback(host_without_port(authority))};
}

bool may_send_in_the_clear() {
  const char* allowed = std::getenv("VKVET_ALLOW_HTTP");
  return allowed != nullptr && std::string_view(allowed) == "1";
}

// What a vkvet server gives as its reason. A proxy's page gives none.
std::string reason_in(const Reply& reply) {
  try {
    return printable(formatted(": {:.500}", parse_json(reply.body).at("error").get<std::string>()));
  } catch (const std::exception&) {
    return "";
  }
}

// Bodies are taken in pieces: otherwise the library reserves whatever length the server claims.
httplib::ContentReceiver appending_to(std::string& body) {
  return [&body](const char* bytes, std::size_t size) {
    body.append(bytes, size);
    return body.size() <= kMostReplyBytes;
  };
}

}  // namespace

struct Client::Transport {
  explicit Transport(Url parsed) : url(std::move(parsed)), http(url.origin) {
    ignore_broken_pipes();  // A server may close the connection during an upload.
    http.set_connection_timeout(kConnectLimit);
    http.set_read_timeout(kSilenceLimit);
    http.set_write_timeout(kSilenceLimit);
    http.set_max_timeout(kCallLimit);
    http.set_payload_max_length(kMostDownloadBytes);
    http.set_tcp_nodelay(true);
    http.set_path_encode(false);
  }

  Reply reply_of(const httplib::Result& result, std::string& body) const {
    if (!result) {
      const bool is_too_large = result.error() == httplib::Error::Canceled;
      throw ServerAway(formatted("no answer from {}: {}", url.origin,
                                 is_too_large ? "its reply is too large" : httplib::to_string(result.error())));
    }
    return {.status = result->status,
            .type = result->get_header_value("Content-Type"),
            .etag = result->get_header_value("ETag"),
            .body = std::move(body)};
  }

  Url url;
  httplib::Client http;
};

Client::Client(std::string_view url, std::string token)
    : token_(std::move(token)), transport_(std::make_unique<Transport>(parse_url(url))) {
  url_ = transport_->url.origin + transport_->url.prefix;
}

Client::~Client() = default;

std::string Client::token_from_environment() {
  const char* value = std::getenv("VKVET_TOKEN");
  std::string token = value == nullptr ? "" : value;
  // A secret that was pasted into a CI system often ends in a line break.
  std::erase_if(token, [](unsigned char c) { return c <= ' '; });
  return token;
}

Reply Client::send(std::string_view method, const std::string& path, const std::string& body,
                   const HttpFields& headers) {
  httplib::Client& http = transport_->http;
  const std::string target = transport_->url.prefix + path;
  httplib::Headers fields(headers.begin(), headers.end());
  std::string received;
  if (method == "HEAD") {
    return transport_->reply_of(http.Head(target, fields), received);
  }
  if (method == "GET") {
    return transport_->reply_of(http.Get(target, fields, appending_to(received)), received);
  }
  if (!token_.empty()) {
    if (!transport_->url.is_private && !may_send_in_the_clear()) {
      throw HttpError(kForbidden,
                      "the token would cross the network in the clear: use https, or set VKVET_ALLOW_HTTP=1");
    }
    fields.emplace("Authorization", "Bearer " + token_);
  }
  const std::string type = fields.contains("Content-Type") ? "" : "application/json";
  return transport_->reply_of(http.Post(target, fields, body, type, appending_to(received)), received);
}

Reply Client::checked(Reply reply) const {
  if (reply.status < kMultipleChoices || reply.status == kNotModified) {
    return reply;
  }
  const std::string refusal = formatted("{} answered {}{}", url_, reply.status, reason_in(reply));
  if (reply.status >= kInternalServerError || reply.status == kRequestTimeout || reply.status == kTooManyRequests) {
    throw ServerAway(refusal);
  }
  const bool lacks_token = reply.status == kUnauthorized && token_.empty();
  throw HttpError(reply.status, lacks_token ? refusal + "; set VKVET_TOKEN" : refusal);
}

Json Client::get(const std::string& path) { return parse_json(checked(send("GET", path)).body); }

Json Client::post(const std::string& path, const std::string& body) {
  return parse_json(checked(send("POST", path, body)).body);
}

std::optional<std::string> Client::download(const std::string& path, const std::filesystem::path& file,
                                            const std::string& etag) {
  httplib::Headers fields;
  if (!etag.empty()) {
    fields.emplace("If-None-Match", etag);
  }
  std::ofstream out(file, std::ios::binary);
  std::string refusal;
  httplib::ContentReceiver receive = appending_to(refusal);
  const auto on_head = [&](const httplib::Response& head) {
    if (head.status == kOk) {
      receive = [&](const char* bytes, std::size_t size) {
        out.write(bytes, static_cast<std::streamsize>(size));
        return true;
      };
    }
    return true;
  };
  const httplib::Result result =
      transport_->http.Get(transport_->url.prefix + path, fields, on_head,
                           [&](const char* bytes, std::size_t size) { return receive(bytes, size); });
  const Reply reply = checked(transport_->reply_of(result, refusal));
  out.close();
  if (!out) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return reply.status == kNotModified ? std::nullopt : std::optional(reply.etag);
}

}  // namespace vkvet
