#include "server/service.hpp"

#include <algorithm>
#include <thread>

#include "base/os/this_process.hpp"
#include "base/text/text.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/rule_files.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kParsingBytes = std::size_t{160} << 20;
constexpr std::size_t kMostParsers = 4;

// More than one for each core would only take time from the upload that holds the write lock.
std::size_t most_readers() { return std::clamp(std::thread::hardware_concurrency(), 2U, 8U); }

std::vector<Route> all_routes() {
  std::vector<Route> routes;
  for (const auto group : {run_routes, device_routes, policy_routes, report_routes, operation_routes, page_routes}) {
    std::ranges::move(group(), std::back_inserter(routes));
  }
  return routes;
}

std::vector<Rule> public_rules(const std::filesystem::path& folder) {
  std::vector<Rule> rules = load_rules(folder);
  std::erase_if(rules, std::mem_fn(&Rule::is_override));
  return rules;
}

// The parameters in the path, if it fits the route's.
std::optional<HttpFields> match(std::string_view pattern, const std::vector<std::string_view>& parts) {
  const auto wanted = split(pattern, '/');
  if (wanted.size() != parts.size()) {
    return std::nullopt;
  }
  HttpFields parameters;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (wanted[i].starts_with('{') && !parts[i].empty()) {
      parameters.emplace(wanted[i].substr(1, wanted[i].size() - 2), parts[i]);
    } else if (wanted[i] != parts[i]) {
      return std::nullopt;
    }
  }
  return parameters;
}

// Carries the methods that a 405 must list.
struct WrongMethod : HttpError {
  explicit WrongMethod(const std::string& methods) : HttpError(405, "this path takes " + methods), allowed(methods) {}
  std::string allowed;
};

const Route& find_route(const std::vector<Route>& routes, Request& request) {
  const auto parts = split(request.path, '/');
  std::vector<std::string_view> methods;
  for (const Route& route : routes) {
    if (auto parameters = match(route.path, parts)) {
      if (route.method == request.method || (route.method == "GET" && request.method == "HEAD")) {
        request.parameters = std::move(*parameters);
        return route;
      }
      methods.push_back(route.method);
    }
  }
  if (methods.empty()) {
    throw NotFound("there is no such path; /api/v1/openapi.json lists the API's");
  }
  throw WrongMethod(join(methods));
}

Token bearer(History& history, const Request& request) {
  const std::string header = request.header("authorization");
  const auto words = split(header, ' ');
  if (words.size() < 2 || strcasecmp(std::string(words.front()).c_str(), "bearer") != 0) {
    throw HttpError(401, "this needs the header `Authorization: Bearer TOKEN`; `vkvet token create` makes a token");
  }
  auto token = authenticate(history.read(), words.back());
  if (!token) {
    throw HttpError(401, "the token is unknown or revoked");
  }
  return std::move(*token);
}

// The most memory that reading a body can take. A parsed value costs far more than the two bytes that can spell one,
// and the parser copies a malformed string many times over for its message.
std::size_t parsing_bytes(std::string_view body) {
  const auto values = std::ranges::count_if(body, [](char c) { return c == ',' || c == '[' || c == '{'; });
  return 8 * body.size() + 256 * static_cast<std::size_t>(values);
}

}  // namespace

Service::Service(const std::filesystem::path& folder)
    : history(folder),
      rules(public_rules(folder)),
      routes(all_routes()),
      readers_(most_readers()),
      parsing_(kParsingBytes) {}

Response Service::answer(Request request) {
  try {
    return handle(admit(request), request);
  } catch (const std::exception&) {
    return current_error_response();
  }
}

const Route& Service::admit(Request& request) {
  const Route& route = find_route(routes, request);
  if (route.needs_token) {
    request.token = bearer(history, request);
  }
  for (const auto& [name, value] : request.query) {
    if (route.path.starts_with("/api/") && std::ranges::count(route.query, name) == 0) {
      throw InputError(formatted("there is no parameter `{:.80}` here; there is {}", name,
                                 route.query.empty() ? "none" : join(route.query)));
    }
    request.parameters.emplace(name, value);
  }
  return route;
}

Response Service::handle(const Route& route, const Request& request) {
  const bool reads = route.method == "GET";
  std::size_t bytes = parsing_bytes(request.body);
  for (const auto& [name, value] : request.parameters) {
    bytes += parsing_bytes(value);
  }
  Budget::Loan turn(reads ? readers_ : parsing_);
  Response response;
  try {
    if (bytes > kParsingBytes) {
      throw HttpError(413, "the body holds too many values: send fewer runs or results at a time");
    }
    if (!route.instant) {
      turn.add(reads ? 1 : std::max(bytes, kParsingBytes / kMostParsers));
    }
    response = route.handler(*this, request);
  } catch (const std::exception&) {
    response = current_error_response();
  }
  if (bytes > kParsingBytes / kMostParsers) {
    release_free_memory();  // Or each thread's arena would keep what its largest request took.
  }
  return response;
}

void Service::close() {
  readers_.close();
  parsing_.close();
}

Response current_error_response() {
  try {
    throw;
  } catch (const WrongMethod& error) {
    Response response = error_response(error.status, error.what());
    response.headers["Allow"] = error.allowed;
    return response;
  } catch (const HttpError& error) {
    Response response = error_response(error.status, error.what());
    if (error.status == 401) {
      response.headers["WWW-Authenticate"] = "Bearer";
    }
    return response;
  } catch (const NotFound& error) {
    return error_response(404, error.what());
  } catch (const Conflict& error) {
    return error_response(409, error.what());
  } catch (const InputError& error) {
    return error_response(400, error.what());
  } catch (const std::exception& error) {
    return error_response(500, error.what());
  }
}

}  // namespace vkvet
