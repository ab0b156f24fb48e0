#pragma once

// Between the requests and responses of cpp-httplib and ours.

#include "server/http/deadlines.hpp"
#include "server/http/http.hpp"

namespace httplib {
struct Request;
struct Response;
}  // namespace httplib

namespace vkvet {

Endpoint peer_of(const httplib::Request& given);

// Without its body.
Request plain_request(const httplib::Request& given);

// Memory is set aside for the whole body before it is read, so one of unknown length gets the lower limit. Throws
// HttpError for a body that the route does not take.
std::size_t announced_body_bytes(const httplib::Request& given, const Route& route);

// Turns the body into parameters.
void read_form(Request& request);

void write_response(Response response, httplib::Response& out);

}  // namespace vkvet
