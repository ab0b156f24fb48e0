#include "server/http/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "base/text/table.hpp"

namespace vkvet {
namespace {

spdlog::logger& logger() {
  static spdlog::logger made = [] {
    spdlog::logger plain("vkvet", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    plain.set_pattern("%Y-%m-%dT%T.%eZ %l %v", spdlog::pattern_time_type::utc);
    return plain;
  }();
  return made;
}

void write_line(spdlog::level::level_enum level, std::string_view line) {
  logger().log(level, spdlog::string_view_t(printable(line)));
}

}  // namespace

void log_info(std::string_view line) { write_line(spdlog::level::info, line); }

void log_error(std::string_view line) { write_line(spdlog::level::err, line); }

}  // namespace vkvet
