#include "compute/cases/manifest/formula.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>

#include "base/core/error.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

// It bounds the depth of the parser's calls too.
constexpr std::size_t kLongestFormula = 200;

bool is_name_character(unsigned char character) { return std::isalnum(character) != 0 || character == '_'; }

// NOLINTBEGIN(misc-no-recursion): formulas nest.
class FormulaParser {
 public:
  FormulaParser(std::string_view formula, const SizeParameters& parameters)
      : rest_(trimmed(formula)), parameters_(&parameters) {}

  FormulaValue whole() {
    const double number = sum();
    if (!rest_.empty()) {
      refuse("an operator");
    }
    if (!std::isfinite(number)) {
      throw InputError("divides by zero, or overflows");
    }
    return {number, has_float_};
  }

 private:
  [[noreturn]] void refuse(std::string_view wanted) const {
    const std::string place = rest_.empty() ? "at its end" : formatted("before \"{}\"", printable(rest_));
    throw InputError(formatted("must be a number or a formula, and lacks {} {}", wanted, place));
  }

  void advance(std::size_t characters) { rest_ = trimmed(rest_.substr(characters)); }

  bool take(char symbol) {
    const bool is_next = rest_.starts_with(symbol);
    advance(is_next ? 1 : 0);
    return is_next;
  }

  double sum_before(char symbol) {
    const double value = sum();
    if (!take(symbol)) {
      refuse(formatted("'{}'", symbol));
    }
    return value;
  }

  double sum() {
    double value = product();
    while (true) {
      if (take('+')) {
        value += product();
      } else if (take('-')) {
        value -= product();
      } else {
        return value;
      }
    }
  }

  double product() {
    double value = factor();
    while (true) {
      if (take('*')) {
        value *= factor();
      } else if (take('/')) {
        value /= factor();
      } else if (take('%')) {
        value = std::fmod(value, factor());
      } else {
        return value;
      }
    }
  }

  double factor() {
    if (take('-')) {
      return -factor();
    }
    if (take('(')) {
      return sum_before(')');
    }
    const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, is_name_character));
    if (!is_identifier(name)) {
      return literal();
    }
    advance(name.size());
    return take('(') ? call(name) : parameter(name);
  }

  double call(std::string_view function) {
    if (function == "ceil" || function == "floor") {
      const double value = sum_before(')');
      return function == "ceil" ? std::ceil(value) : std::floor(value);
    }
    if (function != "min" && function != "max") {
      throw InputError(formatted("calls {}, and the functions are ceil, floor, min and max", function));
    }
    const double first = sum_before(',');
    const double second = sum_before(')');
    return function == "min" ? std::min(first, second) : std::max(first, second);
  }

  double parameter(std::string_view name) const {
    const auto found = parameters_->find(name);
    if (found == parameters_->end()) {
      const std::string known = parameters_->empty() ? "none" : join(std::views::keys(*parameters_));
      throw InputError(formatted("must be a number or a formula, and /sizes has no {}; it has {}", name, known));
    }
    return static_cast<double>(found->second);
  }

  double literal() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc()) {
      refuse("a number");
    }
    const std::string_view digits = rest_.substr(0, end - std::to_address(rest_.begin()));
    has_float_ = has_float_ || digits.find_first_of(".eE") != std::string_view::npos;
    advance(digits.size());
    return value;
  }

  std::string_view rest_;
  const SizeParameters* parameters_;
  bool has_float_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

FormulaValue evaluate(std::string_view formula, const SizeParameters& parameters) {
  if (formula.size() > kLongestFormula) {
    throw InputError(formatted("is longer than the {} characters that a formula may have", kLongestFormula));
  }
  return FormulaParser(formula, parameters).whole();
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         std::ranges::all_of(text, is_name_character);
}

}  // namespace vkvet
