#include "base/json/json.hpp"

#include <charconv>

#include "base/core/controls.hpp"
#include "base/core/error.hpp"
#include "base/json/json_fields.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

// A pass of its own, because the parser's callback makes arrays of objects take quadratic time.
void check_depth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      i += c == '\\' ? 1 : 0;
    } else if (c == ']' || c == '}') {
      --depth;
    } else if ((c == '[' || c == '{') && ++depth > kMaxJsonDepth) {
      throw InputError(formatted("the JSON nests deeper than the limit of {} levels", kMaxJsonDepth));
    }
  }
}

}  // namespace

Json parse_json(std::string_view text) {
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    throw InputError(formatted("not JSON: byte {} is NUL", nul));
  }
  check_depth(text);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw InputError(formatted("malformed JSON: {:.300}", message.substr(message.find("] ") + 2)));
  }
}

std::string dump_json(const Json& json, int indent) {
  // JSON is read on terminals too. The library escapes only the controls below U+0020.
  const auto escaped = [](char32_t control) {
    return control == '\n' ? std::string("\n") : "\\u" + format_digits(control, 4, 16);
  };
  return with_controls_replaced(json.dump(indent, ' ', false, Json::error_handler_t::replace), escaped);
}

void throw_input_error(const BadJsonValue& error) {
  throw InputError(formatted("{} must be {}", error.path.empty() ? "the document" : error.path, error.wanted));
}

Json json_fields::write_unsigned(std::uint64_t value) {
  return value <= std::uint64_t{1} << 53 ? Json(value) : Json(std::to_string(value));
}

std::uint64_t json_fields::read_unsigned(const Json& json, std::uint64_t most) {
  std::uint64_t value = 0;
  bool valid = json.is_number_unsigned() || (json.is_number_integer() && json.get<std::int64_t>() >= 0);
  if (valid) {
    json.get_to(value);
  } else if (json.is_string()) {
    const auto& digits = json.get_ref<const std::string&>();
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    valid = error == std::errc() && end == digits.data() + digits.size();
  }
  if (!valid || value > most) {
    throw BadJsonValue(formatted("a whole number from 0 to {}", most));
  }
  return value;
}

}  // namespace vkvet
