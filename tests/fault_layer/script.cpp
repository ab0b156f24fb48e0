#include "tests/fault_layer/script.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <fstream>

namespace vkvet::layer {

const nlohmann::json& script() {
  static const nlohmann::json kScript = [] {
    const char* manifest = std::getenv("VK_DRIVER_FILES");
    const auto document = nlohmann::json::parse(std::ifstream(manifest != nullptr ? manifest : ""), nullptr, false);
    return document.contains("vkvet_fault") ? document.at("vkvet_fault") : nlohmann::json::object();
  }();
  return kScript;
}

std::uint64_t append_to_log(const std::string& file, std::uint64_t number) {
  // With lines of one length, the place of a write tells its number, whoever else appends.
  constexpr std::size_t kLineBytes = 21;
  std::string line = std::to_string(number);
  line.resize(kLineBytes - 1, ' ');
  line += '\n';
  const int log = open(file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (write(log, line.data(), line.size()) < 0) {
    std::abort();
  }
  const auto end = static_cast<std::uint64_t>(lseek(log, 0, SEEK_CUR));
  close(log);
  return end / kLineBytes;
}

}  // namespace vkvet::layer
