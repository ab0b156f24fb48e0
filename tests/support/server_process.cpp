#include "tests/support/server_process.hpp"

#include <algorithm>
#include <csignal>
#include <reproc++/reproc.hpp>

#include "base/os/files.hpp"
#include "base/text/text.hpp"

namespace vkvet {

ServerProcess::ServerProcess(const Sandbox& sandbox, const std::vector<std::string>& options)
    : log_(sandbox.write("serve.log", "")), process_(std::make_unique<reproc::process>()) {
  std::vector<std::string> command{install_folder() / "bin/vkvet", "serve"};
  if (std::ranges::count(options, "--port") == 0) {
    command.insert(command.end(), {"--port", "0"});
  }
  command.insert(command.end(), options.begin(), options.end());
  reproc::options settings;
  settings.redirect.err.path = log_.c_str();
  settings.stop.first = {reproc::stop::kill, reproc::infinite};
  if (const std::error_code error = process_->start(sandbox.with_environment(command), settings)) {
    throw std::system_error(error, "cannot start the server");
  }
}

ServerProcess::~ServerProcess() = default;

const std::string& ServerProcess::url() {
  for (std::uint8_t byte = 0; url_.empty() || byte != 0;) {
    if (process_->read(reproc::stream::out, &byte, 1).second) {
      throw std::runtime_error("the server ended: " + read_file(log_, 1 << 20));
    }
    if (byte == '\n') {
      break;
    }
    url_.push_back(static_cast<char>(byte));
  }
  return url_;
}

int ServerProcess::stop(int signal) {
  kill(process_->pid().first, signal);
  return process_->wait(reproc::infinite).first;
}

std::size_t ServerProcess::memory_bytes(std::string_view figure) const {
  const std::string status = read_file(formatted("/proc/{}/status", process_->pid().first), 1 << 20);
  return std::stoul(status.substr(status.find(figure) + figure.size() + 1)) * 1024;
}

std::string make_token(const Sandbox& sandbox, const std::string& name) {
  const Finished made = sandbox.vkvet({"token", "create", name});
  if (made.exit_code != 0) {
    throw std::runtime_error(made.err);
  }
  return made.out.substr(0, made.out.size() - 1);
}

}  // namespace vkvet
