#include "server/service.hpp"

#include <algorithm>
#include <thread>

#include "base/os/this_process.hpp"
#include "base/text/decode.hpp"
#include "base/text/text.hpp"
#include "db/store/errors.hpp"
#include "quirks/formats/rule_files.hpp"
#include "quirks/formats/run_files.hpp"
#include "server/refusal.hpp"
#include "server/routes.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kParsingBytes = std::size_t{160} << 20;
constexpr std::size_t kMostParsers = 4;
// A parsed value costs far more than the two bytes that can spell one, and the parser copies a malformed string many
// times over for its message.
constexpr std::size_t kParsingBytesPerValue = 256;
constexpr std::size_t kParsingBytesPerByte = 8;
// A timed result has about 50.
constexpr std::size_t kMostUploadValues = 100 * kMostResults;

// More than one for each core would only take time from the upload that holds the write lock.
std::size_t most_readers() { return std::clamp(std::thread::hardware_concurrency(), 2U, 8U); }

std::vector<Route> all_routes() {
  std::vector<Route> routes;
  for (const auto group : {run_routes, device_routes, policy_routes, report_routes, operation_routes, page_routes}) {
    std::ranges::move(group(), std::back_inserter(routes));
  }
  return routes;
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
    throw NotFound("there is nothing at this address; /api/v1/openapi.json lists the API's");
  }
  throw WrongMethod(join(methods));
}

Token bearer(History& history, const Request& request) {
  const std::string header = request.header("authorization");
  const auto words = split(header, ' ');
  if (words.size() < 2 || lower_case(words.front()) != "bearer") {
    throw HttpError(kUnauthorized,
                    "this needs the header `Authorization: Bearer TOKEN`; `vkvet token create` makes a token");
  }
  auto token = authenticate(history.read(), words.back());
  if (!token) {
    throw HttpError(kUnauthorized, "the token is unknown or revoked");
  }
  return std::move(*token);
}

std::size_t count_values(std::string_view json) {
  return static_cast<std::size_t>(std::ranges::count_if(json, [](char c) { return c == ',' || c == '[' || c == '{'; }));
}

// The most memory that reading the text can take.
std::size_t parsing_bytes(std::string_view text) {
  return kParsingBytesPerByte * text.size() + kParsingBytesPerValue * count_values(text);
}

// With this much room after a text, the parser of runs does not copy it.
constexpr std::size_t kParserPaddingBytes = 64;

// How much of the memory for parsing the request reserves. An upload that needs more takes all of it, and so is read
// alone: it has a token, and its parser takes far less than the estimate.
std::size_t parsing_share(const Route& route, const Request& request) {
  std::size_t bytes = parsing_bytes(request.body);
  for (const auto& [name, value] : request.parameters) {
    bytes += parsing_bytes(value);
  }
  if (bytes > kParsingBytes && (!route.takes_runs || count_values(request.body) > kMostUploadValues)) {
    throw HttpError(kContentTooLarge, "the body holds too many values: send less at a time");
  }
  return std::clamp(bytes, kParsingBytes / kMostParsers, kParsingBytes);
}

// Or each thread's arena would keep what its largest request took.
struct MemoryRelease {
  bool is_needed = false;

  ~MemoryRelease() {
    if (is_needed) {
      release_free_memory();
    }
  }
};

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
    return refusal_response(request, std::current_exception());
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

Response Service::handle(const Route& route, Request& request) {
  try {
    if (route.instant) {
      return route.handler(*this, request);
    }
    if (route.method == "GET") {
      const Budget::Reservation turn(readers_, 1);
      return route.handler(*this, request);
    }
    const std::size_t bytes = parsing_share(route, request);
    const Budget::Reservation memory(parsing_, bytes);
    const MemoryRelease release{.is_needed = bytes > kParsingBytes / kMostParsers};
    if (route.takes_runs) {
      // In place of the bytes that came, so that a long upload is not held twice while it is parsed.
      request.body = decode_text(request.body);
      request.body.reserve(request.body.size() + kParserPaddingBytes);
    }
    return route.handler(*this, request);
  } catch (const std::exception&) {
    return refusal_response(request, std::current_exception());
  }
}

void Service::close() {
  readers_.close();
  parsing_.close();
}

}  // namespace vkvet
