// cpp-httplib has the sockets and TLS, and parses and writes messages. Routing is the Service's, since the library's
// regular expressions can overflow the stack.

#include "server/http/listener.hpp"

#include <httplib.h>

#include <future>

#include "base/text/text.hpp"
#include "server/http/connection_threads.hpp"
#include "server/http/deadlines.hpp"
#include "server/http/log.hpp"
#include "server/refusal.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostRequestsPerConnection = 1'000'000;
constexpr int kMostFormFields = 100;
constexpr std::size_t kFileBlockBytes = 1 << 16;
constexpr std::chrono::seconds kKeepAlive{4};
// Closing on a client that is still sending could destroy the reply.
constexpr std::chrono::seconds kTimeAfterRefusal{1};
// A browser shows the reply only once it has sent all of its form.
constexpr std::chrono::seconds kTimeAfterRefusedForm{30};

// One request, from its head to its reply.
struct Exchange {
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  Request request;
  const Route* route = nullptr;
  std::size_t body_bytes = 0;   // At most.
  std::size_t reply_bytes = 0;  // Of its body.
  std::string failure;          // Of the server's own.
};

// The library's callbacks have no argument for it. Each connection has its own thread.
thread_local Exchange exchange;

std::unique_ptr<httplib::Server> make_server(const ListenOptions& options) {
  if (options.certificate.empty()) {
    return std::make_unique<httplib::Server>();
  }
  auto server = std::make_unique<httplib::SSLServer>(options.certificate.c_str(), options.key.c_str());
  if (!server->is_valid()) {
    throw InputError(
        formatted("cannot use the certificate {} with the key {}: both must be readable PEM files that "
                  "belong together",
                  options.certificate, options.key));
  }
  return server;
}

Endpoint peer_of(const httplib::Request& given) { return {given.remote_addr, given.remote_port}; }

Request plain_request(const httplib::Request& given) {
  Request request{.method = given.method, .path = given.path, .query = {given.params.begin(), given.params.end()}};
  for (const auto& [name, value] : given.headers) {
    request.headers.emplace(lower_case(name), value);
  }
  return request;
}

HttpError too_large(std::size_t limit) {
  return {kContentTooLarge, "the body is over the limit of " + format_bytes(limit)};
}

// Memory is set aside for the whole body before it is read, so one of unknown length gets the lower limit.
std::size_t announced_body_bytes(const httplib::Request& given, const Route& route) {
  if (given.has_header("Content-Encoding") || given.is_multipart_form_data()) {
    throw HttpError(kUnsupportedMediaType,
                    "send the body as it is, neither compressed nor as multipart: curl --data-binary @FILE");
  }
  if (given.has_header("Transfer-Encoding")) {
    return kMostBodyBytes;
  }
  const std::size_t limit = route.takes_runs ? kMostUploadBytes : kMostBodyBytes;
  const std::size_t announced = given.get_header_value_u64("Content-Length");
  if (announced > limit) {
    throw too_large(limit);
  }
  return announced;
}

void read_form(Request& request) {
  if (std::ranges::count(request.body, '&') >= kMostFormFields) {
    throw InputError(formatted("the form has more than the limit of {} fields", kMostFormFields));
  }
  const auto decoded = [](std::string_view text) { return httplib::decode_query_component(std::string(text)); };
  const std::string body = std::exchange(request.body, {});
  for (const std::string_view field : split(body, '&')) {
    const std::string_view name = text_before(field, '=');
    const std::string_view value = field.substr(std::min(field.size(), name.size() + 1));
    request.parameters.emplace(decoded(name), decoded(value));
  }
}

httplib::ContentProvider file_provider(std::shared_ptr<File> file) {
  return [file = std::move(file)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
    std::array<char, kFileBlockBytes> block;
    try {
      const std::size_t count = file->read_at(offset, std::span(block).first(std::min(length, block.size())));
      return count > 0 && sink.write(block.data(), count);
    } catch (const std::system_error& error) {
      log_error(error.what());
      return false;
    }
  };
}

void reply(Response response, httplib::Response& out) {
  exchange.failure = std::move(response.failure);
  exchange.reply_bytes = response.body.size() + response.file_bytes;
  out.status = response.status;
  for (const auto& [name, value] : response.headers) {
    out.set_header(name, value);
  }
  if (response.file) {
    out.set_content_provider(response.file_bytes, response.type, file_provider(response.file));
  } else if (!response.type.empty()) {
    out.set_content(std::move(response.body), response.type);
  }
}

// For the next request's head, or for the client to read why there is none.
std::chrono::seconds time_after_reply(int status) {
  if (status < kBadRequest) {
    return kKeepAlive + ConnectionDeadlines::kPatience;
  }
  const bool is_long_form = status == kContentTooLarge && exchange.route != nullptr && exchange.route->takes_form;
  return is_long_form ? kTimeAfterRefusedForm : kTimeAfterRefusal;
}

// For what the library refuses by itself.
void explain_refusal(const httplib::Request& given, httplib::Response& out) {
  if (out.body.empty()) {
    const HttpError refusal(out.status, httplib::status_message(out.status));
    reply(refusal_response(plain_request(given), std::make_exception_ptr(refusal)), out);
  }
}

}  // namespace

class Listener::Server {
 public:
  Server(Service& service, const ListenOptions& options)
      : service_(service),
        options_(options),
        http_(make_server(options)),
        local_(bind_port()),
        deadlines_(local_.port) {
    set_limits();
    set_handlers();
    accepting_ = std::async(std::launch::async, [this] { http_->listen_after_bind(); });
    http_->wait_until_ready();
  }

  ~Server() {
    deadlines_.wind_down();
    for (Budget* bodies : {&public_bodies_, &trusted_bodies_, &large_uploads_}) {
      bodies->close();
    }
    service_.close();
    http_->stop();
    accepting_.wait();
  }

  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  std::string url() const {
    const bool is_ipv6 = local_.address.find(':') != std::string::npos;
    return formatted("{}://{}:{}", options_.certificate.empty() ? "http" : "https",
                     is_ipv6 ? concat("[", local_.address, "]") : local_.address, local_.port);
  }
  bool is_on_loopback() const { return is_loopback(local_.address); }
  bool is_accepting() const { return http_->is_running(); }

 private:
  using Handling = httplib::Server::HandlerResponse;

  Endpoint bind_port() {
    // Not the library's SO_REUSEPORT, with which a second server would take half of the requests.
    const auto listening = std::make_shared<int>(-1);
    http_->set_socket_options([listening](int socket) {
      allow_rebinding(socket);
      *listening = socket;
    });
    http_->set_tcp_nodelay(true);
    errno = 0;
    if (!http_->bind_to_port(options_.host, options_.port)) {
      const std::string reason = errno == 0 ? "no such host" : std::generic_category().message(errno);
      throw std::runtime_error(formatted("cannot listen on {} port {}: {}", options_.host, options_.port, reason));
    }
    return local_endpoint(*listening).value();
  }

  void set_limits() {
    http_->new_task_queue = [this] { return new ConnectionThreads(service_.metrics); };
    http_->set_keep_alive_timeout(kKeepAlive);
    http_->set_keep_alive_max_count(kMostRequestsPerConnection);
    http_->set_read_timeout(ConnectionDeadlines::kPatience);
    http_->set_write_timeout(ConnectionDeadlines::kPatience);
    http_->set_payload_max_length(kMostUploadBytes);
  }

  void set_handlers() {
    http_->set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Accept-Ranges", "none"}});
    http_->set_error_handler(explain_refusal);
    http_->set_pre_routing_handler(std::bind_front(&Server::on_head, this));
    http_->set_post_routing_handler(std::bind_front(&Server::before_reply, this));
    // Only a path that the Service has admitted gets this far. A pattern with a parameter is no regular expression.
    for (const char* pattern : {"/:a", "/:a/:b", "/:a/:b/:c", "/:a/:b/:c/:d", "/:a/:b/:c/:d/:e"}) {
      http_->Post(pattern,
                  [this](const httplib::Request& given, httplib::Response& out, const httplib::ContentReader& reader) {
                    reply(on_body(peer_of(given), reader), out);
                  });
    }
  }

  // Otherwise a web page could reach a server on loopback, through a name of its own that it points there.
  void check_host(const std::string& header) const {
    const std::string host = lower_case(host_without_port(header));
    const bool is_checked = is_on_loopback() || !options_.allowed_hosts.empty();
    if (is_checked && !is_loopback(host) && std::ranges::count(options_.allowed_hosts, host, lower_case) == 0) {
      throw HttpError(kForbidden, "the Host header does not name this server: see `vkvet serve --allow-host`");
    }
  }

  Handling on_head(const httplib::Request& given, httplib::Response& out) {
    deadlines_.suspend(peer_of(given));
    // The library would apply a range to any reply, and could answer 416 to an upload that was stored.
    const_cast<httplib::Request&>(given).ranges.clear();
    exchange = {.request = plain_request(given)};
    try {
      check_host(given.get_header_value("Host"));
      exchange.route = &service_.admit(exchange.request);
      if (given.method == "POST") {
        exchange.body_bytes = announced_body_bytes(given, *exchange.route);
        return Handling::Unhandled;
      }
      reply(service_.handle(*exchange.route, exchange.request), out);
    } catch (const std::exception&) {
      reply(refusal_response(exchange.request, std::current_exception()), out);
    }
    return Handling::Handled;
  }

  // Apart, so that strangers cannot crowd out uploads, nor one long upload the others.
  Budget& budget_for_body() {
    if (exchange.body_bytes > kMostBodyBytes) {
      return large_uploads_;
    }
    return exchange.request.token ? trusted_bodies_ : public_bodies_;
  }

  void read_body(const Endpoint& peer, const httplib::ContentReader& reader) {
    std::string& body = exchange.request.body;
    body.reserve(exchange.body_bytes);
    bool fits = true;
    deadlines_.allow(peer, ConnectionDeadlines::kPatience);
    const bool is_whole = reader([&](const char* bytes, std::size_t size) {
      deadlines_.credit(peer, size);
      fits = body.size() + size <= exchange.body_bytes;
      body.append(bytes, fits ? size : 0);
      return fits;
    });
    deadlines_.suspend(peer);
    if (!fits) {
      throw too_large(exchange.body_bytes);
    }
    if (!is_whole) {
      throw HttpError(kRequestTimeout, "the body was cut short, or came too slowly");
    }
  }

  Response on_body(const Endpoint& peer, const httplib::ContentReader& reader) {
    try {
      const Budget::Reservation memory(budget_for_body(), exchange.body_bytes);
      read_body(peer, reader);
      if (exchange.route->takes_form) {
        read_form(exchange.request);
      }
      return service_.handle(*exchange.route, exchange.request);
    } catch (const std::exception&) {
      return refusal_response(exchange.request, std::current_exception());
    }
  }

  void before_reply(const httplib::Request& given, httplib::Response& out) {
    // The library would read the next request as the body of a POST that announced none.
    if (given.method == "POST" && !given.has_header("Content-Length") && !given.has_header("Transfer-Encoding")) {
      out.headers.erase("Connection");
      out.set_header("Connection", "close");
    }
    deadlines_.allow(peer_of(given),
                     ConnectionDeadlines::time_to_move(exchange.reply_bytes) + time_after_reply(out.status));
    // This frees the request's body too, which a slow reader of the reply must not hold.
    record(std::exchange(exchange, {}), given, out.status);
  }

  void record(const Exchange& done, const httplib::Request& given, int status) const {
    const bool reached_service = !done.request.method.empty();
    const std::chrono::duration<double> took =
        reached_service ? std::chrono::steady_clock::now() - done.start : std::chrono::seconds(0);
    const std::string route = done.route ? concat(done.route->method, " ", done.route->path) : "none";
    service_.metrics.count_request(route, status, took.count());
    if (done.failure.empty() && !options_.log_requests) {
      return;
    }
    // No query and no header, where a client may have put its secret.
    const std::string line = formatted("{} {} {:.20} {:.200} {} {:.1f} ms", given.remote_addr,
                                       done.request.token ? done.request.token->name : "-", given.method,
                                       holds_secret(given.path) ? "(a path with a secret)" : given.path, status,
                                       std::chrono::duration<double, std::milli>(took).count());
    if (done.failure.empty()) {
      log_info(line);
    } else {
      log_error(concat(line, " ", done.failure));
    }
  }

  Service& service_;
  ListenOptions options_;
  std::unique_ptr<httplib::Server> http_;
  Endpoint local_;
  ConnectionDeadlines deadlines_;
  Budget public_bodies_{kMostBodyBytes};
  Budget trusted_bodies_{2 * kMostBodyBytes};
  Budget large_uploads_{kMostUploadBytes};
  std::future<void> accepting_;
};

Listener::Listener(Service& service, const ListenOptions& options)
    : server_(std::make_unique<Server>(service, options)) {}

Listener::~Listener() = default;

std::string Listener::url() const { return server_->url(); }

bool Listener::is_on_loopback() const { return server_->is_on_loopback(); }

bool Listener::is_accepting() const { return server_->is_accepting(); }

}  // namespace vkvet
