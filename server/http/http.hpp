#pragma once

// Requests, responses and routes as plain values, so that a handler is an ordinary function.

#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/core/error.hpp"
#include "base/json/json.hpp"
#include "base/os/file.hpp"
#include "db/store/tokens.hpp"

namespace vkvet {

class Service;

inline constexpr std::size_t kMaxBodyBytes = std::size_t{16} << 20;

// A refusal with its own status. InputError gives 400, NotFound 404, Conflict 409, and any other exception 500.
class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& reason) : std::runtime_error(reason), status(code) {}

  int status;
};

using HttpFields = std::multimap<std::string, std::string, std::less<>>;

struct Request {
  std::string method;
  std::string path;       // Decoded.
  HttpFields query;       // Decoded.
  HttpFields parameters;  // Those of the route's path, then the query, then a form's fields.
  HttpFields headers;     // Names are in lower case.
  std::string body;
  std::optional<Token> token;  // Set on a route that needs one.

  // Both are empty where absent.
  std::string text(std::string_view parameter) const;
  std::string header(std::string_view name) const;
  std::vector<std::string> texts(std::string_view parameter) const;

  // These throw InputError, which names the parameter.
  std::string required(std::string_view parameter) const;
  std::int64_t number(std::string_view parameter, std::int64_t fallback, std::int64_t least, std::int64_t most) const;
  bool flag(std::string_view parameter) const;
};

struct Response {
  int status = 200;
  std::string type;
  std::string body;
  std::map<std::string, std::string> headers;
  std::shared_ptr<File> file;  // Sent in place of the body. Responses may share it.
  std::uint64_t file_bytes = 0;
};

Response json_response(const Json& json, int status = 200);

// {"error": reason}
Response error_response(int status, std::string_view reason);

// The response with this ETag, or 304 if the client has it. Caches may keep it, and must ask whether it is current.
Response cacheable(const Request& request, std::string_view etag, Response response);

// For a part of a path, or a value in a query.
std::string url_encoded(std::string_view text);

using Handler = std::function<Response(Service&, const Request&)>;

struct Route {
  std::string_view method;  // "GET", which serves HEAD too, or "POST".
  std::string path;         // "/api/v1/runs/{run}" gives the parameter "run".
  Handler handler;
  std::vector<std::string_view> query;  // Under /api/, any other parameter in the query is refused.
  bool needs_token = false;
  bool takes_form = false;  // The body is an HTML form, whose fields become parameters.
  bool instant = false;     // It never waits for a turn, so it must cost next to nothing.
};

}  // namespace vkvet
