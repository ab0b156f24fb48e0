#include "server/http/http.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text/text.hpp"

namespace vkvet {
namespace {

std::string first_value(const HttpFields& fields, std::string_view name) {
  const auto [first, end] = fields.equal_range(name);
  return first == end ? "" : first->second;
}

}  // namespace

std::string Request::text(std::string_view parameter) const { return first_value(parameters, parameter); }

std::string Request::header(std::string_view name) const { return first_value(headers, name); }

std::vector<std::string> Request::texts(std::string_view parameter) const {
  std::vector<std::string> values;
  for (auto [field, end] = parameters.equal_range(parameter); field != end; ++field) {
    values.push_back(field->second);
  }
  return values;
}

std::string Request::required(std::string_view parameter) const {
  std::string value = text(parameter);
  if (value.empty()) {
    throw InputError(formatted("the parameter `{}` is missing", parameter));
  }
  return value;
}

std::int64_t Request::number(std::string_view parameter, std::int64_t fallback, std::int64_t least,
                             std::int64_t most) const {
  const std::string digits = text(parameter);
  if (digits.empty()) {
    return fallback;
  }
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || end != digits.data() + digits.size() || value < least || value > most) {
    throw InputError(formatted("`{}` must be a whole number from {} to {}", parameter, least, most));
  }
  return value;
}

bool Request::flag(std::string_view parameter) const {
  const std::string value = text(parameter);
  const bool set = value == "true" || value == "1";
  if (!set && !value.empty() && value != "false" && value != "0") {
    throw InputError(formatted("`{}` must be true or false", parameter));
  }
  return set;
}

Response json_response(const Json& json, int status) { return {status, "application/json", dump_json(json) + "\n"}; }

Response cacheable(const Request& request, std::string_view etag, Response response) {
  const std::string quoted = concat("\"", etag, "\"");
  const std::string held = request.header("if-none-match");
  if (held == "*" || held.find(quoted) != std::string::npos) {
    response = {.status = kNotModified};
  }
  response.headers["ETag"] = quoted;
  response.headers["Cache-Control"] = "public, no-cache";
  return response;
}

}  // namespace vkvet
