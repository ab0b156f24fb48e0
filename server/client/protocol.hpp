#pragma once

// What the client and the server both know of HTTP.

#include <map>
#include <stdexcept>
#include <string>

namespace vkvet {

// The body of an upload of runs, which needs a token, and that of any other request.
inline constexpr std::size_t kMostUploadBytes = std::size_t{128} << 20;
inline constexpr std::size_t kMostBodyBytes = std::size_t{16} << 20;

inline constexpr int kOk = 200;
inline constexpr int kCreated = 201;
inline constexpr int kMultipleChoices = 300;
inline constexpr int kNotModified = 304;
inline constexpr int kBadRequest = 400;
inline constexpr int kUnauthorized = 401;
inline constexpr int kForbidden = 403;
inline constexpr int kNotFound = 404;
inline constexpr int kMethodNotAllowed = 405;
inline constexpr int kRequestTimeout = 408;
inline constexpr int kConflict = 409;
inline constexpr int kContentTooLarge = 413;
inline constexpr int kUnsupportedMediaType = 415;
inline constexpr int kTooManyRequests = 429;
inline constexpr int kInternalServerError = 500;
inline constexpr int kServiceUnavailable = 503;

// A refusal with its status.
class HttpError : public std::runtime_error {
 public:
  HttpError(int code, const std::string& reason) : std::runtime_error(reason), status(code) {}

  int status;
};

using HttpFields = std::multimap<std::string, std::string, std::less<>>;

// For a part of a path, or a value in a query.
std::string url_encoded(std::string_view text);

}  // namespace vkvet
