#include "server/client/client.hpp"

#include <httplib.h>

#include <nlohmann/json.hpp>

#include "base/os/address.hpp"
#include "base/text/table.hpp"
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

Url parse_url(std::string_view text) {
  const bool secure = text.starts_with("https://");
  if ((!secure && !text.starts_with("http://")) || text.find_first_of("@?# ") != std::string_view::npos) {
    throw InputError("a server's address has the form https://HOST[:PORT][/PREFIX], or the same with http");
  }
  const std::size_t start = text.find("//") + 2;
  const std::size_t end = std::min(text.find('/', start), text.size());
  const std::string authority(text.substr(start, end - start));
  const std::string_view prefix = text.substr(end);
  return {std::string(text.substr(0, end)), std::string(prefix.substr(0, prefix.find_last_not_of('/') + 1)),
          secure || is_loopback(host_without_port(authority))};
}

bool may_send_in_the_clear() {
  const char* allowed = std::getenv("VKVET_ALLOW_HTTP");
  return allowed != nullptr && std::string_view(allowed) == "1";
}

// What a vkvet server gives as its reason. A proxy's page gives none.
std::string reason_in(const Response& response) {
  try {
    return printable(formatted(": {:.500}", parse_json(response.body).at("error").get<std::string>()));
  } catch (const std::exception&) {
    return "";
  }
}

}  // namespace

struct Client::Transport {
  explicit Transport(Url parsed) : url(std::move(parsed)), client(url.origin) {
    httplib::detail::UrlComponents parts;
    int port = 0;
    if (!httplib::detail::parse_url(url.origin, parts) || parts.host.empty() ||
        (!parts.port.empty() && !httplib::detail::parse_port(parts.port, port))) {
      throw InputError(url.origin + " does not name a host and a port");
    }
    std::signal(SIGPIPE, SIG_IGN);  // A server may close the connection during an upload.
    client.set_connection_timeout(kConnectLimit);
    client.set_read_timeout(kSilenceLimit);
    client.set_write_timeout(kSilenceLimit);
    client.set_max_timeout(kCallLimit);
    client.set_payload_max_length(kMostDownloadBytes);
    client.set_tcp_nodelay(true);
    client.set_path_encode(false);
  }

  // Hands over the body in pieces: otherwise the library reserves whatever length the server claims.
  Response send(httplib::Request request, std::size_t most_bytes, std::ostream* file) {
    Response response;
    std::size_t received = 0;
    request.path = url.prefix + request.path;
    request.start_time_ = std::chrono::steady_clock::now();
    request.response_handler = [&](const httplib::Response& head) {
      response.status = head.status;
      return true;
    };
    request.content_receiver = [&](const char* bytes, std::size_t size, std::size_t /*at*/, std::size_t /*all*/) {
      const bool to_file = file != nullptr && response.status == 200;
      if (to_file) {
        file->write(bytes, static_cast<std::streamsize>(size));
      } else {
        response.body.append(bytes, size);
      }
      received += size;
      return received <= (to_file ? most_bytes : kMostReplyBytes);
    };
    const httplib::Result result = client.send(request);
    if (!result) {
      throw ServerAway(formatted(
          "no answer from {}: {}", url.origin,
          result.error() == httplib::Error::Canceled ? "its reply is too large" : httplib::to_string(result.error())));
    }
    response.status = result->status;
    response.type = result->get_header_value("Content-Type");
    response.headers["ETag"] = result->get_header_value("ETag");
    return response;
  }

  Url url;
  httplib::Client client;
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

Response Client::send(std::string_view method, const std::string& path, std::string body, const HttpFields& headers) {
  httplib::Request request;
  request.method = method;
  request.path = path;
  request.headers.insert(headers.begin(), headers.end());
  request.body = std::move(body);
  if (method == "POST" && !request.has_header("Content-Type")) {
    request.set_header("Content-Type", "application/json");
  }
  if (method == "POST" && !token_.empty()) {
    if (!transport_->url.is_private && !may_send_in_the_clear()) {
      throw HttpError(403, "the token would cross the network in the clear: use https, or set VKVET_ALLOW_HTTP=1");
    }
    request.set_header("Authorization", "Bearer " + token_);
  }
  return transport_->send(std::move(request), kMostReplyBytes, nullptr);
}

Response Client::checked(Response response) const {
  if (response.status < 300 || response.status == 304) {
    return response;
  }
  const std::string refusal = formatted("{} answered {}{}", url_, response.status, reason_in(response));
  if (response.status >= 500 || response.status == 408 || response.status == 429) {
    throw ServerAway(refusal);
  }
  throw HttpError(response.status, response.status == 401 && token_.empty() ? refusal + "; set VKVET_TOKEN" : refusal);
}

Json Client::get(const std::string& path) { return parse_json(checked(send("GET", path)).body); }

Json Client::post(const std::string& path, std::string body) {
  return parse_json(checked(send("POST", path, std::move(body))).body);
}

std::optional<std::string> Client::download(const std::string& path, const std::filesystem::path& file,
                                            const std::string& etag) {
  httplib::Request request;
  request.method = "GET";
  request.path = path;
  if (!etag.empty()) {
    request.set_header("If-None-Match", etag);
  }
  std::ofstream out(file, std::ios::binary);
  Response response = checked(transport_->send(std::move(request), kMostDownloadBytes, &out));
  out.close();
  if (!out) {
    throw std::runtime_error("cannot write " + file.string());
  }
  return response.status == 304 ? std::nullopt : std::optional(response.headers["ETag"]);
}

std::vector<Run> fetch_newest_runs(Client& client, std::string_view suite, const Device& device, const Setup& setup,
                                   std::size_t most) {
  const Json listed = client.get(
      formatted("/api/v1/runs?limit={}&line={}&suite={}", most, lineage_key(device, setup), url_encoded(suite)));
  std::vector<Run> runs;
  for (const Json& summary : listed.at("runs")) {
    const Json document = client.get("/api/v1/runs/" + url_encoded(summary.at("id").get<std::string>()));
    runs.push_back(read_runs_document(document).at(0));
  }
  return runs;
}

}  // namespace vkvet
