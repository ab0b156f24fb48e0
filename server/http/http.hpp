#pragma once

// Requests, responses and routes as plain values, so that a handler is an ordinary function.

#include <cstdint>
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
#include "server/client/protocol.hpp"

namespace vkvet {

class Service;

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
  int status = kOk;
  std::string type;
  std::string body;
  std::map<std::string, std::string> headers;
  std::shared_ptr<File> file;  // Sent in place of the body. Responses may share it.
  std::uint64_t file_bytes = 0;
  std::string failure;  // For the log, if the server itself failed.
};

Response json_response(const Json& json, int status = kOk);

// The response with this ETag, or 304 if the client has it. Caches may keep it, and must ask whether it is current.
Response cacheable(const Request& request, std::string_view etag, Response response);

// It may take the request's body.
using Handler = std::function<Response(Service&, Request&)>;

struct Route {
  std::string_view method;  // "GET", which serves HEAD too, or "POST".
  std::string path;         // "/api/v1/runs/{run}" gives the parameter "run".
  Handler handler;
  std::vector<std::string_view> query;  // Under /api/, any other parameter in the query is refused.
  bool needs_token = false;
  bool takes_runs = false;  // The body may have kMostUploadBytes, and reaches the handler as decoded text.
  bool takes_form = false;  // The body is an HTML form, whose fields become parameters.
  bool instant = false;     // It never waits for a turn, so it must cost next to nothing.
};

}  // namespace vkvet
