#include "server/pages/render.hpp"

#include <inja/inja.hpp>

#include "base/core/controls.hpp"
#include "base/core/embedded.hpp"
#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"
#include "quirks/formats/plain_names.hpp"
#include "quirks/model/feature.hpp"
#include "server/routes.hpp"

namespace vkvet {

const EmbeddedFiles& web_templates();

namespace {

// Nothing is loaded from elsewhere, and no text in a page can become a script.
constexpr std::string_view kContentPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'";

// A form sends its lines with carriage returns, which would come back as spaces.
std::string without_returns(std::string html) {
  std::erase(html, '\r');
  return html;
}

std::string text_or(const Json& value, const char* fallback) {
  return value.is_string() ? value.get<std::string>() : fallback;
}

std::string scalar_text(const Json& value) { return value.is_string() ? value.get<std::string>() : dump_json(value); }

std::string driver_text(const Json& device) {
  const Json& driver = device.at("driver");
  return concat(text_or(driver.at("name"), "unknown driver"), " ", text_or(driver.at("version"), "(version unknown)"));
}

// "A=1 B=2" from an object; "a, b" from an array.
std::string list_text(const Json& collection) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : collection.items()) {
    parts.push_back(collection.is_object() ? concat(name, "=", scalar_text(value)) : scalar_text(value));
  }
  return join(parts, collection.is_object() ? " " : ", ");
}

std::string time_text(const Json& microseconds) {
  std::string text = format_microseconds(microseconds.get<double>());
  return text.ends_with(" us") ? text.replace(text.size() - 2, 1, "µ") : text;
}

// "2027-01-01 09:30".
std::string date_text(const Json& stamp) {
  std::string text = stamp.get<std::string>().substr(0, 16);
  std::ranges::replace(text, 'T', ' ');
  return text;
}

std::string words(const Json& name) {
  std::string text = name.get<std::string>();
  std::ranges::replace(text, '_', ' ');
  return text;
}

// "github.com/owner/repository/…/file.cpp#L10".
std::string link_text(const Json& address) {
  const std::string text = address.get<std::string>().substr(std::string_view("https://").size());
  const std::vector<std::string_view> parts = split(text, '/');
  return parts.size() > 5 ? concat(join(std::span(parts).first(3), "/"), "/…/", parts.back()) : text;
}

// Null for a name that is no part of a feature.
Json wider_feature(std::string_view name) {
  const auto part = parse_feature_part(name);
  return part ? Json(part->wider().name) : Json();
}

// limit_value(NAME, VALUE)
Json limit_text(inja::Arguments& arguments) {
  const Json& value = *arguments[1];
  return value.is_null() ? Json()
                         : Json(format_limit(arguments[0]->get<std::string>(), read_json<std::uint64_t>(value)));
}

// A template's functions of one value. Each gives null, which prints as nothing, for null.
const std::map<std::string, Json (*)(const Json&)> kFunctions{
    {"bytes", [](const Json& value) -> Json { return format_bytes(read_json<std::uint64_t>(value)); }},
    {"count", [](const Json& value) -> Json { return grouped_digits(read_json<std::uint64_t>(value)); }},
    {"date", [](const Json& value) -> Json { return date_text(value); }},
    {"driver", [](const Json& value) -> Json { return driver_text(value); }},
    {"hex", [](const Json& value) -> Json { return formatted("{:04x}", value.get<std::uint32_t>()); }},
    // A rule's evidence is anybody's text, and a link must not run a script.
    {"is_link", [](const Json& value) -> Json { return value.get<std::string>().starts_with("https://"); }},
    {"json", [](const Json& value) -> Json { return dump_json(value); }},
    {"limit_title", [](const Json& name) -> Json { return limit_title(name.get<std::string>()); }},
    {"link", [](const Json& value) -> Json { return link_text(value); }},
    {"list", [](const Json& value) -> Json { return list_text(value); }},
    {"part_of", [](const Json& name) -> Json { return wider_feature(name.get<std::string>()); }},
    {"ratio", [](const Json& value) -> Json { return formatted("{:.2f}×", value.get<double>()); }},
    {"short", [](const Json& value) -> Json { return value.get<std::string>().substr(0, 8); }},
    {"steps", [](const Json& id) -> Json { return split(id.get_ref<const std::string&>(), '/'); }},
    {"time", [](const Json& value) -> Json { return time_text(value); }},
    {"url", [](const Json& value) -> Json { return url_encoded(value.get<std::string>()); }},
    {"vendor", [](const Json& value) -> Json { return vendor_title(value.get<std::uint32_t>()); }},
    {"words", [](const Json& value) -> Json { return words(value); }}};

class Templates {
 public:
  Templates() {
    environment_.set_html_autoescape(true);
    environment_.set_search_included_templates_in_files(false);
    for (const auto& [name, function] : kFunctions) {
      environment_.add_callback(name, 1, [function](inja::Arguments& arguments) {
        return arguments[0]->is_null() ? Json() : function(*arguments[0]);
      });
    }
    environment_.add_callback("limit_value", 2, limit_text);
    for (const auto& [name, source] : web_templates()) {
      environment_.include_template(std::string(name), parsed_[name] = environment_.parse(source));
    }
  }

  std::string render(std::string_view name, const Json& data) {
    return environment_.render(parsed_.at(concat(name, ".html")), data);
  }

 private:
  inja::Environment environment_;
  std::map<std::string_view, inja::Template> parsed_;
};

}  // namespace

Response html_response(const Request& request, std::string_view name, Json data, int status) {
  static Templates templates;  // Rendering only reads them.
  Json& page = data["page"];
  page["name"] = request.path == "/" ? "overview" : request.path.substr(std::min<std::size_t>(1, request.path.size()));
  page["json"] = name == "error" ? Json() : Json(path_with(request, "format", "json"));
  page["given"] = Json::object();
  for (const auto& [parameter, value] : request.parameters) {
    page["given"][parameter] = value;
  }
  return {.status = status,
          .type = "text/html; charset=utf-8",
          .body = printable_lines(without_returns(templates.render(name, data))),
          .headers = {{"Content-Security-Policy", std::string(kContentPolicy)},
                      {"Referrer-Policy", "no-referrer"},
                      {"Cache-Control", "no-cache"}}};
}

}  // namespace vkvet
