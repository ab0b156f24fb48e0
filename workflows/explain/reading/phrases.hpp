#pragma once

// Patterns for what people write. A phrase is a regular expression in which a name in braces, such as {works}, stands
// for all the words with that meaning. phrases.cpp lists the names.

#include <initializer_list>
#include <string_view>

#include "base/text/pattern.hpp"

namespace vkvet {

using Phrases = std::initializer_list<std::string_view>;

// Matches any of the phrases as whole words, in any case, except inside what one of `asides` matches.
Pattern any_phrase(Phrases phrases, Phrases asides = {});

}  // namespace vkvet
