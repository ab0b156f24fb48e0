// cpp-httplib accepts connections, and parses and writes messages. Routing is the Service's, since the library's
// regular expressions can overflow the stack; reading and writing are the Socket's, since its timeouts are per call.

#include "server/http/listener.hpp"

#include <httplib.h>

#include <future>

#include "base/os/address.hpp"
#include "base/text/text.hpp"
#include "server/http/log.hpp"
#include "server/http/socket.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostConnections = 800;  // Within the usual limit of 1,024 descriptors.
constexpr std::size_t kMostHeadBytes = 32 << 10;
constexpr int kMostFormFields = 100;

// One request and its reply, as the stream that the library reads and writes.
class Exchange : public httplib::Stream {
 public:
  explicit Exchange(Socket& socket) : socket_(socket) {}

  ssize_t read(char* bytes, std::size_t size) override {
    const ssize_t count = readable == 0 ? -1 : socket_.read(bytes, std::min(size, readable));
    readable -= static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    return count;
  }
  ssize_t write(const char* bytes, std::size_t size) override { return socket_.write(bytes, size); }
  bool is_readable() const override { return false; }
  bool wait_readable() const override { return true; }
  bool wait_writable() const override { return true; }
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  socket_t socket() const override { return socket_.descriptor(); }
  time_t duration() const override { return 0; }

  std::size_t readable = kMostHeadBytes;
  Request request;
  const Route* route = nullptr;
  int status = 0;
  std::string failure;  // Of the server's own.

 private:
  Socket& socket_;
};

// The library's callbacks have no argument for it.
thread_local Exchange* exchange = nullptr;

// A thread for each connection, so that idle and slow ones hold up no other. Past the limit they are closed at once.
class ConnectionThreads : public httplib::TaskQueue {
 public:
  explicit ConnectionThreads(Metrics& metrics) : metrics_(metrics) {}

  bool enqueue(std::function<void()> serve) override {
    threads_.remove_if(
        [](auto& thread) { return thread.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
    try {
      if (threads_.size() < kMostConnections) {
        threads_.push_back(std::async(std::launch::async, std::move(serve)));
        return true;
      }
    } catch (const std::system_error& error) {
      log_error(concat("cannot start a thread: ", error.what()));
    }
    ++metrics_.connections_refused;
    return false;
  }

  void shutdown() override { threads_.clear(); }

 private:
  Metrics& metrics_;
  std::list<std::future<void>> threads_;
};

Request plain_request(const httplib::Request& given) {
  Request request{.method = given.method, .path = given.path, .query = {given.params.begin(), given.params.end()}};
  for (const auto& [name, value] : given.headers) {
    request.headers.emplace(httplib::detail::case_ignore::to_lower(name), value);
  }
  return request;
}

HttpError too_large() { return {413, "the body is over the limit of " + format_bytes(kMaxBodyBytes)}; }

void check_body_headers(const httplib::Request& given) {
  if (given.get_header_value_u64("Content-Length") > kMaxBodyBytes) {
    throw too_large();
  }
  if (given.has_header("Content-Encoding") || given.is_multipart_form_data()) {
    throw HttpError(415, "send the body as it is, neither compressed nor as multipart: curl --data-binary @FILE");
  }
}

void read_form(Request& request) {
  if (std::ranges::count(request.body, '&') >= kMostFormFields) {
    throw InputError(formatted("the form has more than the limit of {} fields", kMostFormFields));
  }
  httplib::Params fields;
  httplib::detail::parse_query_text(request.body, fields);
  std::string().swap(request.body);
  for (auto& [name, value] : fields) {
    request.parameters.emplace(name, std::move(value));
  }
}

void reply(Response response, httplib::Response& out) {
  out.status = response.status;
  for (const auto& [name, value] : response.headers) {
    out.set_header(name, value);
  }
  if (response.status >= 500) {
    exchange->failure = response.body;
  }
  if (response.file) {
    out.set_content_provider(response.file_bytes, response.type,
                             [file = response.file](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
                               std::array<char, 1 << 16> block;
                               const std::size_t count =
                                   file->read_at(offset, std::span(block).first(std::min(length, block.size())));
                               return count > 0 && sink.write(block.data(), count);
                             });
  } else if (!response.type.empty()) {
    out.set_content(std::move(response.body), response.type);
  }
}

// For what the library refuses by itself.
void explain_refusal(const httplib::Request& /*given*/, httplib::Response& out) {
  if (out.body.empty()) {
    reply(error_response(out.status, httplib::status_message(out.status)), out);
  }
}

}  // namespace

class Listener::Server : public httplib::Server {
 public:
  Server(Service& service, const ListenOptions& options)
      : service_(service),
        options_(options),
        tls_(options.certificate.empty() ? nullptr : load_tls(options.certificate, options.key)) {
    configure();
    bind_port();
    accepting_ = std::async(std::launch::async, [this] { listen_after_bind(); });
    wait_until_ready();
  }

  ~Server() override {
    stopping_ = true;
    trusted_bodies_.close();
    public_bodies_.close();
    service_.close();
    stop();
    accepting_.wait();
  }

  std::string url() const {
    return formatted("{}://{}:{}", tls_ ? "https" : "http",
                     address_.find(':') == std::string::npos ? address_ : concat("[", address_, "]"), port_);
  }
  bool is_on_loopback() const { return is_loopback(address_); }

 private:
  void configure() {
    new_task_queue = [this] { return new ConnectionThreads(service_.metrics); };
    // Not the library's SO_REUSEPORT, with which a second server would take half of the requests.
    set_socket_options([](socket_t socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    set_tcp_nodelay(true);
    set_keep_alive_timeout(4);  // Only announced. The Socket waits a little longer.
    set_payload_max_length(kMaxBodyBytes);
    set_default_headers({{"X-Content-Type-Options", "nosniff"}, {"Accept-Ranges", "none"}});
    set_error_handler(explain_refusal);
    set_pre_routing_handler(
        [this](const httplib::Request& given, httplib::Response& out) { return on_head(given, out); });
    set_post_routing_handler([](const httplib::Request& /*given*/, httplib::Response& out) {
      exchange->status = out.status;
      exchange->readable = 0;  // A body that is still unread closes the connection.
    });
    // Only a path that the Service has admitted gets this far. A pattern with a parameter is no regular expression.
    for (const std::string_view pattern : {"/:a", "/:a/:b", "/:a/:b/:c", "/:a/:b/:c/:d", "/:a/:b/:c/:d/:e"}) {
      Post(std::string(pattern), [this](const httplib::Request& given, httplib::Response& out,
                                        const httplib::ContentReader& reader) { reply(on_body(given, reader), out); });
    }
  }

  void bind_port() {
    errno = 0;
    if (!(options_.port == 0 ? bind_to_any_port(options_.host) > 0 : bind_to_port(options_.host, options_.port))) {
      throw std::runtime_error(formatted("cannot listen on {} port {}: {}", options_.host, options_.port,
                                         std::string_view(errno == 0 ? "no such host" : std::strerror(errno))));
    }
    httplib::detail::get_local_ip_and_port(svr_sock_, address_, port_);
  }

  // Otherwise a web page could reach a server on loopback, through a name of its own that it points there.
  void check_host(const std::string& header) const {
    const std::string host = host_without_port(header);
    const auto is_host = [&](const std::string& name) { return strcasecmp(name.c_str(), host.c_str()) == 0; };
    const bool checked = is_on_loopback() || !options_.allowed_hosts.empty();
    if (checked && !is_loopback(host) && std::ranges::none_of(options_.allowed_hosts, is_host)) {
      throw HttpError(403, "the Host header does not name this server: see `vkvet serve --allow-host`");
    }
  }

  HandlerResponse on_head(const httplib::Request& given, httplib::Response& out) {
    // The library would apply a range to any reply, and could answer 416 to an upload that was stored.
    const_cast<httplib::Request&>(given).ranges.clear();
    exchange->request = plain_request(given);
    try {
      check_host(given.get_header_value("Host"));
      exchange->route = &service_.admit(exchange->request);
      if (given.method == "POST") {
        check_body_headers(given);
        exchange->readable = 2 * kMaxBodyBytes;  // With room for the framing of chunks.
        return HandlerResponse::Unhandled;
      }
      reply(service_.handle(*exchange->route, exchange->request), out);
    } catch (const std::exception&) {
      reply(current_error_response(), out);
    }
    return HandlerResponse::Handled;
  }

  Response on_body(const httplib::Request& given, const httplib::ContentReader& reader) {
    const std::size_t announced =
        given.has_header("Transfer-Encoding") ? kMaxBodyBytes : given.get_header_value_u64("Content-Length");
    Request& request = exchange->request;
    Budget::Loan memory(request.token ? trusted_bodies_ : public_bodies_);
    try {
      memory.add(announced);
      request.body.reserve(announced);
      const bool whole = reader([&](const char* bytes, std::size_t size) {
        request.body.append(bytes, size);
        return true;
      });
      if (!whole) {
        throw HttpError(408, "the body was cut short, or came too slowly");
      }
      if (exchange->route->takes_form) {
        read_form(request);
      }
    } catch (const std::exception&) {
      return current_error_response();
    }
    Response response = service_.handle(*exchange->route, request);
    // A slow reader of the reply must not hold these.
    std::string().swap(request.body);
    request.parameters.clear();
    return response;
  }

  void record(const Exchange& done, const std::string& peer, std::chrono::duration<double> took) const {
    const Request& request = done.request;
    service_.metrics.count_request(done.route ? concat(done.route->method, " ", done.route->path) : "none", done.status,
                                   took.count());
    // No query and no header, where a client may have put its secret.
    const std::string line = formatted(
        "{} {} {} {:.200} {} {:.1f} ms", peer, request.token ? request.token->name : "-", request.method,
        holds_secret(request.path) ? "(a path with a secret)" : request.path, done.status, took.count() * 1e3);
    if (!done.failure.empty()) {
      log_error(concat(line, " ", done.failure));
    } else if (options_.log_requests) {
      log_info(line);
    }
  }

  bool process_and_close_socket(socket_t descriptor) override {
    Socket socket(descriptor, tls_, stopping_);
    std::string peer;
    int peer_port = 0;
    httplib::detail::get_remote_ip_and_port(descriptor, peer, peer_port);
    ++service_.metrics.connections;
    for (bool closed = false; !closed && socket.await_request();) {
      const auto start = std::chrono::steady_clock::now();
      Exchange current(socket);
      exchange = &current;
      const bool replied = process_request(current, peer, peer_port, address_, port_, false, closed, nullptr);
      exchange = nullptr;
      if (current.status != 0) {
        record(current, peer, std::chrono::steady_clock::now() - start);
      }
      closed = closed || !replied || current.status >= 400;
      if (closed && replied) {
        socket.linger();
      }
    }
    --service_.metrics.connections;
    return true;
  }

  Service& service_;
  ListenOptions options_;
  TlsContext tls_;
  std::string address_;
  int port_ = 0;
  // Apart, so that strangers cannot crowd out uploads.
  Budget trusted_bodies_{2 * kMaxBodyBytes};
  Budget public_bodies_{kMaxBodyBytes};
  std::atomic<bool> stopping_ = false;
  std::future<void> accepting_;
};

Listener::Listener(Service& service, const ListenOptions& options)
    : server_(std::make_unique<Server>(service, options)) {}

Listener::~Listener() = default;

std::string Listener::url() const { return server_->url(); }

bool Listener::is_on_loopback() const { return server_->is_on_loopback(); }

bool Listener::is_accepting() const { return server_->is_running(); }

}  // namespace vkvet
