#pragma once

#include <compare>
#include <memory>
#include <string>
#include <string_view>

namespace vkvet {

// Text that never changes, and whose copies share its memory. It is for what a large record says many times over, such
// as a case's id, where a std::string for each would make allocation most of the cost of reading the record.
class SharedText {
 public:
  SharedText() = default;
  SharedText(std::string text) : text_(text.empty() ? nullptr : std::make_shared<std::string>(std::move(text))) {}
  SharedText(const char* text) : SharedText(std::string(text)) {}

  operator std::string_view() const { return text_ ? std::string_view(*text_) : std::string_view(); }
  std::string str() const { return std::string(*this); }
  const char* c_str() const { return text_ ? text_->c_str() : ""; }
  bool empty() const { return !text_; }

  template <std::convertible_to<std::string_view> Text>
  bool operator==(const Text& other) const {
    const std::string_view own = *this;
    const std::string_view given = other;
    return own.size() == given.size() && (own.data() == given.data() || own == given);
  }

  template <std::convertible_to<std::string_view> Text>
  std::strong_ordering operator<=>(const Text& other) const {
    return std::string_view(*this) <=> std::string_view(other);
  }

 private:
  std::shared_ptr<const std::string> text_;  // Null if it is empty.
};

}  // namespace vkvet
