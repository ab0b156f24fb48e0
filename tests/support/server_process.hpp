#pragma once

#include <memory>

#include "tests/support/sandbox.hpp"

namespace reproc {
class process;
}

namespace vkvet {

// `vkvet serve` on a free port of loopback, with the sandbox's environment. Its log is the sandbox's serve.log.
class ServerProcess {
 public:
  explicit ServerProcess(const Sandbox& sandbox, const std::vector<std::string>& options = {});
  ~ServerProcess();
  ServerProcess(const ServerProcess&) = delete;
  ServerProcess& operator=(const ServerProcess&) = delete;

  // Waits until it listens. Throws with its log if it ends instead.
  const std::string& url();

  // Sends the signal and returns the exit code.
  int stop(int signal);

  // A figure from /proc/PID/status, such as "VmRSS" or "VmHWM".
  std::size_t memory_bytes(std::string_view figure) const;

 private:
  std::filesystem::path log_;
  std::unique_ptr<reproc::process> process_;
  std::string url_;
};

// Runs `vkvet token create`, and returns the secret.
std::string make_token(const Sandbox& sandbox, const std::string& name = "runner");

}  // namespace vkvet
