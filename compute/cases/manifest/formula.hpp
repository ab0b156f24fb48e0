#pragma once

// Arithmetic in a manifest, such as "ceil(rows / 64)": + - * / %, brackets, ceil, floor, min and max.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace vkvet {

// The values of one of a case's sizes, by name.
using SizeParameters = std::map<std::string, std::uint64_t, std::less<>>;

struct FormulaValue {
  double number = 0;
  bool is_float = false;  // One of its numbers has a point or an exponent.
};

// Division is exact: it does not round. Throws InputError, with the rest of a sentence that starts with the field.
FormulaValue evaluate(std::string_view formula, const SizeParameters& parameters);

bool is_identifier(std::string_view text);

}  // namespace vkvet
