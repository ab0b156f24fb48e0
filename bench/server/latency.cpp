#include "bench/server/latency.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "base/text/text.hpp"
#include "quirks/formats/run_json.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kExamples = 20;

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::vector<std::string> api_patterns(Client& client) {
  std::vector<std::string> patterns{
      "/api/v1/runs?device={device}", "/api/v1/runs?after={run}",
      "/api/v1/runs?driver=radv",     "/api/v1/devices?newest=true",
      "/api/v1/devices?name=gpu%201", "/api/v1/search?q=coopmat%20maxBufferSize%3E%3D4GiB"};
  for (const Json description = client.get("/api/v1/openapi.json"); const auto& path : description["paths"].items()) {
    if (!path.value().contains("get")) {
      continue;
    }
    std::vector<std::string> query;
    for (const Json& parameter : path.value()["get"].value("parameters", Json::array())) {
      if (parameter.value("required", false) && parameter["in"] == "query") {
        query.push_back(formatted("{0}={{{0}}}", parameter["name"].get<std::string>()));
      }
    }
    patterns.push_back(concat(path.key(), query.empty() ? "" : "?", join(query, "&")));
  }
  return patterns;
}

// A link's first segment, its number of segments, and its parameters' names.
std::string kind_of(std::string_view link) {
  const auto parts = split(link, '?');
  const auto segments = split(parts[0], '/');
  std::string kind = concat("page /", segments.at(1));
  for (std::size_t i = 2; i < segments.size(); ++i) {
    kind += "/*";
  }
  for (const std::string_view parameter : split(parts.size() > 1 ? parts[1] : "", '&')) {
    kind += concat(" ", parameter.substr(0, parameter.find('=')));
  }
  return kind;
}

void add_pages(Client& client, Workload& workload) {
  constexpr std::string_view kLink = "href=\"";
  std::set<std::string> seen{"/"};
  workload[kind_of("/")].push_back({"/"});
  for (std::deque<std::string> left{"/"}; !left.empty(); left.pop_front()) {
    const std::string html = client.send("GET", left.front()).body;
    for (std::size_t at = 0; (at = html.find(kLink, at)) != std::string::npos;) {
      at += kLink.size();
      const std::string link = replaced(html.substr(at, html.find_first_of("\"#", at) - at), "&amp;", "&");
      if (link.starts_with('/') && !link.starts_with("/api/") && link != "/policy.db" &&
          workload[kind_of(link)].size() < kExamples && seen.insert(link).second) {
        workload[kind_of(link)].push_back({link});
        left.push_back(link);
      }
    }
  }
}

}  // namespace

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values.at(static_cast<std::size_t>(std::ceil(share * static_cast<double>(values.size()))) - 1);
}

Workload find_workload(Client& client, const Fleet& fleet, std::uint32_t runs) {
  Workload workload;
  std::minstd_rand random(runs);
  const std::string rule = client.get("/api/v1/rules")["rules"][0]["name"];
  const std::string result = url_encoded(SyntheticRun{}.make().results.back().id());
  const std::vector<std::string> patterns = api_patterns(client);
  for (std::size_t example = 0; example < kExamples; ++example) {
    Run run = fleet.head(random() % runs);
    run.results = SyntheticRun{}.make().results;
    const std::string device = build_key(run.device, {});
    const std::map<std::string, std::string> values{{"{run}", run.id},
                                                    {"{device}", device},
                                                    {"{rule}", rule},
                                                    {"{q}", "fp16"},
                                                    {"{result}", result},
                                                    {"{after}", device},
                                                    {"{before}", build_key(fleet.head(random() % runs).device, {})}};
    for (const std::string& pattern : patterns) {
      std::string path = pattern;
      for (const auto& [name, value] : values) {
        path = replaced(path, name, value);
      }
      workload[pattern].push_back({path});
    }
    workload["POST /api/v1/policy"].push_back({"/api/v1/policy", dump_json(run)});
    workload["POST /api/v1/explain"].push_back({"/api/v1/explain", dump_json(runs_document({&run, 1}))});
  }
  workload["/policy.db, unchanged"].push_back(
      {"/policy.db", "", {{"If-None-Match", client.send("HEAD", "/policy.db").etag}}});
  add_pages(client, workload);
  return workload;
}

double time_example(Client& client, const Example& example) {
  Reply response;
  const double seconds = seconds_of([&] {
    response = client.send(example.body.empty() ? "GET" : "POST", example.path, example.body, example.headers);
  });
  if (response.status >= 400) {
    throw std::runtime_error(formatted("{} gave {}: {:.200}", example.path, response.status, response.body));
  }
  return seconds;
}

}  // namespace vkvet
