#include "server/http/metrics.hpp"

#include "base/text/text.hpp"

namespace vkvet {
namespace {

std::string heading(std::string_view name, std::string_view type, std::string_view help) {
  return formatted("# HELP vkvet_{0} {2}\n# TYPE vkvet_{0} {1}\n", name, type, help);
}

std::string single(std::string_view name, std::string_view type, std::string_view help, std::uint64_t value) {
  return heading(name, type, help) + formatted("vkvet_{} {}\n", name, value);
}

}  // namespace

void Metrics::count_request(const std::string& route, int status, double seconds) {
  const std::scoped_lock lock(mutex_);
  RouteCounts& counts = routes_[route];
  ++counts.by_status[status];
  ++counts.count;
  counts.seconds += seconds;
  for (std::size_t i = 0; i < kBounds.size(); ++i) {
    counts.within.at(i) += seconds <= kBounds.at(i) ? 1 : 0;
  }
}

std::string Metrics::text() const {
  std::string requests = heading("requests_total", "counter", "Requests answered.");
  std::string times =
      heading("request_seconds", "histogram", "From the end of a request's headers to the start of its reply.");
  const std::scoped_lock lock(mutex_);
  for (const auto& [route, counts] : routes_) {
    const std::string label = formatted(R"(route="{}")", route);
    for (const auto& [status, count] : counts.by_status) {
      requests += formatted("vkvet_requests_total{{{},status=\"{}\"}} {}\n", label, status, count);
    }
    for (std::size_t i = 0; i < kBounds.size(); ++i) {
      times +=
          formatted("vkvet_request_seconds_bucket{{{},le=\"{}\"}} {}\n", label, kBounds.at(i), counts.within.at(i));
    }
    times += formatted("vkvet_request_seconds_bucket{{{},le=\"+Inf\"}} {}\n", label, counts.count);
    times += formatted("vkvet_request_seconds_sum{{{}}} {}\n", label, counts.seconds);
    times += formatted("vkvet_request_seconds_count{{{}}} {}\n", label, counts.count);
  }
  return concat(requests, times, single("runs_stored_total", "counter", "New runs that were uploaded.", runs_stored),
                single("connections", "gauge", "Open connections.", connections),
                single("connections_refused_total", "counter", "Connections over the limit.", connections_refused));
}

}  // namespace vkvet
