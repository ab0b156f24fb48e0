#pragma once

#include <chrono>

#include "bench/server/fleet.hpp"
#include "server/client/client.hpp"

namespace vkvet {

double seconds_of(const std::function<void()>& work);

// `values` must not be empty.
double percentile(std::vector<double> values, double share);

// Examples of each kind of request, by the kind's name. One with a body is a POST.
struct Example {
  std::string path;
  std::string body;
  HttpFields headers;
};
using Workload = std::map<std::string, std::vector<Example>>;

// Every GET of the API's description, some filters, and every kind of page that links lead to from the front one.
Workload find_workload(Client& client, const Fleet& fleet, std::uint32_t runs);

// How many seconds the reply takes, with a new connection. Throws if it is a refusal.
double time_example(Client& client, const Example& example);

}  // namespace vkvet
