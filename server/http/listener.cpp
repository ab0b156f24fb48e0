// cpp-httplib has the sockets and TLS, and parses and writes messages. Routing is the Service's, since the library's
// regular expressions can overflow the stack.

#include "server/http/listener.hpp"

#include <httplib.h>

#include <future>

#include "base/text/text.hpp"
#include "server/http/bodies.hpp"
#include "server/http/connection_threads.hpp"
#include "server/http/log.hpp"
#include "server/http/messages.hpp"
#include "server/refusal.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostRequestsPerConnection = 1'000'000;
constexpr std::chrono::seconds kKeepAlive{4};
// Closing on a client that is still sending could destroy the reply.
constexpr std::chrono::seconds kTimeAfterRefusal{1};
// A browser shows the reply only once it has sent all of its form.
constexpr std::chrono::seconds kTimeAfterRefusedForm{30};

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

void reply(Response response, httplib::Response& out) {
  exchange.failure = std::move(response.failure);
  exchange.reply_bytes = response.body.size() + response.file_bytes;
  write_response(std::move(response), out);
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
    bodies_.close();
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

  Response on_body(const Endpoint& peer, const httplib::ContentReader& reader) {
    try {
      const Budget::Reservation memory(bodies_.of(exchange), exchange.body_bytes);
      const auto source = [&](const BodySink& sink) { return reader(sink); };
      exchange.request.body = read_body(source, exchange.body_bytes, deadlines_, peer);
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
  BodyBudgets bodies_;
  std::future<void> accepting_;
};

Listener::Listener(Service& service, const ListenOptions& options)
    : server_(std::make_unique<Server>(service, options)) {}

Listener::~Listener() = default;

std::string Listener::url() const { return server_->url(); }

bool Listener::is_on_loopback() const { return server_->is_on_loopback(); }

bool Listener::is_accepting() const { return server_->is_accepting(); }

}  // namespace vkvet
