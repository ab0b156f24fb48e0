#include "server/refusal.hpp"

#include <nlohmann/json.hpp>

#include "db/store/errors.hpp"
#include "quirks/model/privacy.hpp"
#include "server/pages/render.hpp"

namespace vkvet {
namespace {

struct Refusal {
  int status = kInternalServerError;
  std::string reason;
  std::map<std::string, std::string> headers;
};

Refusal refusal_for(const std::exception_ptr& thrown) {
  try {
    std::rethrow_exception(thrown);
  } catch (const WrongMethod& error) {
    return {error.status, error.what(), {{"Allow", error.allowed}}};
  } catch (const HttpError& error) {
    Refusal refusal{error.status, error.what()};
    if (error.status == kUnauthorized) {
      refusal.headers["WWW-Authenticate"] = "Bearer";
    }
    return refusal;
  } catch (const NotFound& error) {
    return {kNotFound, error.what()};
  } catch (const Conflict& error) {
    return {kConflict, error.what()};
  } catch (const InputError& error) {
    return {kBadRequest, error.what()};
  } catch (const std::exception& error) {
    return {kInternalServerError, error.what()};
  }
}

// A person at a browser gets a page. A program, and anyone who asks for the API or a page's JSON, gets JSON.
bool wants_a_page(const Request& request) {
  const auto format = request.query.find("format");
  const bool asks_for_json = format != request.query.end() && format->second == "json";
  const bool is_browser = request.header("accept").find("text/html") != std::string::npos;
  return is_browser && !asks_for_json && !request.path.starts_with("/api/");
}

}  // namespace

int status_for(const std::exception_ptr& thrown) { return refusal_for(thrown).status; }

Response refusal_response(const Request& request, const std::exception_ptr& thrown) {
  Refusal refusal = refusal_for(thrown);
  const bool is_ours = refusal.status >= kInternalServerError;
  // Where the server keeps its files is for its log alone.
  const Json error{{"error", is_ours ? without_folders(refusal.reason) : refusal.reason}};
  Response response = wants_a_page(request) ? html_response(request, "error", error, refusal.status)
                                            : json_response(error, refusal.status);
  response.headers.merge(refusal.headers);
  response.failure = is_ours ? refusal.reason : "";
  return response;
}

}  // namespace vkvet
