#pragma once

#include <string>

#include "base/core/error.hpp"

namespace vkvet {

// A stored file or record that cannot be used.
class FormatError : public InputError {
 public:
  enum class Kind { kMissing, kUnreadable, kNoDatabase, kForeign, kNewer, kDamaged };

  FormatError(Kind error_kind, const std::string& message) : InputError(message), kind(error_kind) {}

  Kind kind;
};

[[noreturn]] inline void throw_damaged_record() {
  throw FormatError(FormatError::Kind::kDamaged, "a stored record is damaged");
}

inline void expect_sound_record(bool is_sound) {
  if (!is_sound) {
    throw_damaged_record();
  }
}

}  // namespace vkvet
