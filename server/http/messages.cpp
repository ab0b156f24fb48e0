#include "server/http/messages.hpp"

#include <httplib.h>

#include "base/text/text.hpp"
#include "server/http/bodies.hpp"
#include "server/http/log.hpp"

namespace vkvet {
namespace {

constexpr int kMostFormFields = 100;
constexpr std::size_t kFileBlockBytes = 1 << 16;

httplib::ContentProvider file_provider(std::shared_ptr<File> file) {
  return [file = std::move(file)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
    std::array<char, kFileBlockBytes> block;
    try {
      const std::size_t count = file->read_at(offset, std::span(block).first(std::min(length, block.size())));
      return count > 0 && sink.write(block.data(), count);
    } catch (const std::system_error& error) {
      log_error(error.what());
      return false;
    }
  };
}

}  // namespace

Endpoint peer_of(const httplib::Request& given) { return {given.remote_addr, given.remote_port}; }

Request plain_request(const httplib::Request& given) {
  Request request{.method = given.method, .path = given.path, .query = {given.params.begin(), given.params.end()}};
  for (const auto& [name, value] : given.headers) {
    request.headers.emplace(lower_case(name), value);
  }
  return request;
}

std::size_t announced_body_bytes(const httplib::Request& given, const Route& route) {
  if (given.has_header("Content-Encoding") || given.is_multipart_form_data()) {
    throw HttpError(kUnsupportedMediaType,
                    "send the body as it is, neither compressed nor as multipart: curl --data-binary @FILE");
  }
  if (given.has_header("Transfer-Encoding")) {
    return kMostBodyBytes;
  }
  const std::size_t limit = route.takes_runs ? kMostUploadBytes : kMostBodyBytes;
  const std::size_t announced = given.get_header_value_u64("Content-Length");
  if (announced > limit) {
    throw body_too_large(limit);
  }
  return announced;
}

void read_form(Request& request) {
  if (std::ranges::count(request.body, '&') >= kMostFormFields) {
    throw InputError(formatted("the form has more than the limit of {} fields", kMostFormFields));
  }
  const auto decoded = [](std::string_view text) { return httplib::decode_query_component(std::string(text)); };
  const std::string body = std::exchange(request.body, {});
  for (const std::string_view field : split(body, '&')) {
    const std::string_view name = text_before(field, '=');
    const std::string_view value = field.substr(std::min(field.size(), name.size() + 1));
    request.parameters.emplace(decoded(name), decoded(value));
  }
}

void write_response(Response response, httplib::Response& out) {
  out.status = response.status;
  for (const auto& [name, value] : response.headers) {
    out.set_header(name, value);
  }
  if (response.file) {
    out.set_content_provider(response.file_bytes, response.type, file_provider(response.file));
  } else if (!response.type.empty()) {
    out.set_content(std::move(response.body), response.type);
  }
}

}  // namespace vkvet
