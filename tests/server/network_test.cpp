#include <arpa/inet.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <thread>

#include "base/os/files.hpp"
#include "base/text/text.hpp"
#include "server/client/client.hpp"
#include "server/http/listener.hpp"
#include "tests/server/fixture.hpp"
#include "tests/support/server_process.hpp"

namespace vkvet {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

std::string port_of(const std::string& url) { return url.substr(url.rfind(':') + 1); }

// A connection to a server on loopback, for what the Client would never send.
class RawConnection {
 public:
  explicit RawConnection(const std::string& url, std::string_view first = "")
      : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(std::stoi(port_of(url)))), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    write(first);
  }
  ~RawConnection() { close(descriptor_); }
  RawConnection(const RawConnection&) = delete;
  RawConnection& operator=(const RawConnection&) = delete;

  bool write(std::string_view bytes) const { return send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) >= 0; }

  void await_reply() const {
    char first = 0;
    recv(descriptor_, &first, 1, MSG_PEEK);
  }

  // Until the server closes the connection.
  std::string read_all() const {
    std::string all;
    std::array<char, 4096> block;
    for (ssize_t count = 0; (count = recv(descriptor_, block.data(), block.size(), 0)) > 0;) {
      all.append(block.data(), count);
    }
    return all;
  }

 private:
  int descriptor_;
};

constexpr std::string_view kHealth = "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";

class Network : public ServiceTest {
 public:
  std::string upload_head() const {
    return concat("POST /api/v1/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer ", token, "\r\n");
  }

  Listener listener{service, {.port = 0, .allowed_hosts = {"proxy.test"}, .log_requests = false}};
  Client client{listener.url(), token};
};

TEST_F(Network, OnLoopbackOnlyItsOwnNamesAreServed) {
  for (const char* host : {"localhost:1", "127.0.0.1", "[::1]:80", "PROXY.test"}) {
    EXPECT_EQ(client.send("GET", "/healthz", "", {{"Host", host}}).status, 200) << host;
  }
  for (const char* host : {"other.test", "127.0.0.1.other.test", "localhost.other.test:80"}) {
    EXPECT_EQ(client.send("GET", "/healthz", "", {{"Host", host}}).status, 403) << host;
  }
}

TEST_F(Network, AnUploadWorksAsCurlSendsItAndIgnoresARange) {
  const HttpFields headers{{"Content-Type", "application/x-www-form-urlencoded"}, {"Range", "bytes=9999-"}};
  EXPECT_EQ(client.send("POST", "/api/v1/runs", document_of(SyntheticRun{}.make()), headers).status, 201);
  EXPECT_THAT(client.send("GET", "/metrics").body, HasSubstr("\nvkvet_runs_stored_total 1\n"));
}

TEST_F(Network, OddRequestsAreRefused) {
  EXPECT_EQ(client.send("GET", "/" + std::string(8000, 'a')).status, 404);
  EXPECT_EQ(client.send("POST", "/api/v1/runs/" + std::string(8000, 'a') + "/retract").status, 404);
  EXPECT_EQ(client.send("GET", "/" + std::string(9000, 'a')).status, 414);
  EXPECT_EQ(client.send("POST", "/api/v1/runs", "x", {{"Content-Encoding", "zstd"}}).status, 415);
  EXPECT_EQ(client.send("POST", "/api/v1/runs", "x", {{"Content-Type", "multipart/form-data; boundary=x"}}).status,
            415);
  EXPECT_THAT(RawConnection(listener.url(), "nonsense\r\n\r\n").read_all(), StartsWith("HTTP/1.1 400"));
}

TEST_F(Network, ARefusalDoesNotWaitForTheBody) {
  EXPECT_THAT(RawConnection(listener.url(), upload_head() + "Content-Length: 99999999999\r\n\r\n").read_all(),
              StartsWith("HTTP/1.1 413"));
  token = "wrong";
  const std::string reply =
      RawConnection(listener.url(), concat(upload_head(), "Content-Length: 999\r\n\r\n", kHealth)).read_all();
  EXPECT_THAT(reply, StartsWith("HTTP/1.1 401"));
  EXPECT_THAT(reply, Not(HasSubstr("200 OK")));
}

TEST_F(Network, ChunksCountTowardTheLimit) {
  const std::string chunk =
      concat(format_digits(kMostBodyBytes + 1, 1, 16), "\r\n", std::string(kMostBodyBytes + 1, ' '));
  EXPECT_THAT(
      RawConnection(listener.url(), concat(upload_head(), "Transfer-Encoding: chunked\r\n\r\n", chunk, "\r\n0\r\n\r\n"))
          .read_all(),
      StartsWith("HTTP/1.1 413"));
}

TEST_F(Network, IdleAndSlowClientsHoldUpNobodyAndAreDropped) {
  std::list<RawConnection> idle;
  std::list<RawConnection> slow;
  while (idle.size() < 200) {
    idle.emplace_back(listener.url());
  }
  while (slow.size() < 50) {
    slow.emplace_back(listener.url(), slow.size() % 2 == 0 ? "GET /" : upload_head() + "Content-Length: 9999\r\n\r\n");
  }
  EXPECT_EQ(client.get("/healthz")["status"], "ok");
  EXPECT_GT(service.metrics.connections, 200);
  for (int round = 0; round < 300 && !slow.empty(); ++round) {
    slow.remove_if([](const RawConnection& connection) { return !connection.write("a"); });
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
  EXPECT_TRUE(slow.empty());
  EXPECT_EQ(idle.front().read_all(), "");
}

TEST(Serve, AnswersABurstRefusesASecondServerAndFinishesAnUploadWhenStopped) {
  const Sandbox sandbox;
  const std::string token = make_token(sandbox);
  ServerProcess server(sandbox);
  const Finished second = sandbox.vkvet({"serve", "--port", port_of(server.url())});
  EXPECT_EQ(second.exit_code, 3);
  EXPECT_THAT(second.err, HasSubstr("in use"));

  std::list<RawConnection> burst;
  while (burst.size() < 500) {
    burst.emplace_back(server.url(), kHealth);
  }
  for (; !burst.empty(); burst.pop_front()) {
    EXPECT_THAT(burst.front().read_all(), StartsWith("HTTP/1.1 200"));
  }

  const std::string body = document_of(SyntheticRun{}.make());
  const RawConnection idle(server.url());
  const RawConnection uploading(
      server.url(), formatted("POST /api/v1/runs HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {}\r\n"
                              "Expect: 100-continue\r\nContent-Length: {}\r\n\r\n",
                              token, body.size()));
  uploading.await_reply();
  const RawConnection dripping(server.url(), "GET /");
  const std::jthread dripper([&] {
    while (dripping.write("a")) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
  });
  ASSERT_EQ(Client(server.url()).get("/healthz")["status"], "ok");
  std::jthread finisher([&] {
    idle.read_all();
    uploading.write(body);
    EXPECT_THAT(uploading.read_all(), HasSubstr("HTTP/1.1 201"));
  });
  EXPECT_EQ(server.stop(SIGTERM), 0);
  const std::string log = read_file(sandbox.path("serve.log"), 1 << 20);
  EXPECT_THAT(log, HasSubstr("runner POST /api/v1/runs 201"));
  EXPECT_THAT(log, Not(HasSubstr(token)));
}

TEST(Serve, SpeaksTlsAndTheClientChecksTheCertificate) {
  Sandbox sandbox;
  ASSERT_EQ(sandbox
                .run({VKVET_OPENSSL, "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-addext",
                      "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out", "cert.pem"})
                .exit_code,
            0);
  EXPECT_EQ(sandbox.vkvet({"serve", "--port", "0", "--certificate", "key.pem", "--key", "key.pem"}).exit_code, 2);
  sandbox.environment["VKVET_TOKEN"] = make_token(sandbox);
  ServerProcess server(sandbox, {"--certificate", sandbox.path("cert.pem"), "--key", sandbox.path("key.pem")});
  ASSERT_THAT(server.url(), StartsWith("https://"));
  const std::string file = sandbox.write("run.json", document_of(SyntheticRun{.results = 100}.make()));
  EXPECT_THAT(sandbox.vkvet({"push", file, "--to", server.url()}).err, HasSubstr("verification failed"));
  sandbox.environment["SSL_CERT_FILE"] = sandbox.path("cert.pem");
  EXPECT_EQ(sandbox.vkvet({"push", "--json", "--to", server.url()}).json()["stored"].size(), 1);
  EXPECT_EQ(sandbox.vkvet({"pull", "--json", server.url()}).json()["builds"], 1);
}

// "127.1" is this test's own server, by a spelling that the client does not take for loopback.
TEST_F(Network, ATokenIsNotSentInTheClearToAnotherName) {
  Client elsewhere("http://127.1:" + port_of(listener.url()), token);
  EXPECT_THAT([&] { elsewhere.post("/api/v1/runs", ""); },
              testing::ThrowsMessage<HttpError>(HasSubstr("in the clear")));
}

}  // namespace
}  // namespace vkvet
