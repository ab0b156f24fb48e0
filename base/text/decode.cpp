#include "base/text/decode.hpp"

#include <simdutf.h>

#include <cstring>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/text.hpp"

namespace vkvet {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, u'\0');
  std::memcpy(units.data(), bytes.data(), units.size() * 2);
  std::string text(units.size() * 3, '\0');
  text.resize(big_endian ? simdutf::convert_utf16be_to_utf8(units.data(), units.size(), text.data())
                         : simdutf::convert_utf16le_to_utf8(units.data(), units.size(), text.data()));
  if (bytes.size() % 2 != 0 || (text.empty() && !bytes.empty())) {
    throw InputError("the text is marked as UTF-16 but is not valid UTF-16");
  }
  return text;
}

std::string with_unix_line_ends(std::string text) {
  std::size_t kept = text.find('\r');
  if (kept == std::string::npos) {
    return text;
  }
  bool after_return = false;
  for (const char c : std::string_view(text).substr(kept)) {
    const bool ends_line = c == '\r' || c == '\n';
    if (!ends_line || !after_return) {
      text[kept++] = ends_line ? '\n' : c;
    }
    after_return = c == '\r';
  }
  text.resize(kept);
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  const simdutf::encoding_type mark = simdutf::BOM::check_bom(bytes.data(), bytes.size());
  bytes.remove_prefix(simdutf::BOM::bom_byte_size(mark));
  const bool wide = mark == simdutf::UTF16_LE || mark == simdutf::UTF16_BE;
  std::string text = wide ? from_utf16(bytes, mark == simdutf::UTF16_BE) : std::string(bytes);
  if (text.find('\0') != std::string::npos) {
    throw InputError("not text: it holds NUL bytes. Unpack it if it is compressed, or save it as UTF-8");
  }
  return with_unix_line_ends(std::move(text));
}

std::string read_text(const std::filesystem::path& path, std::size_t most_bytes) {
  const std::string bytes = read_file(path, most_bytes);
  try {
    return decode_text(bytes);
  } catch (const InputError& error) {
    throw InputError(formatted("{}: {}", path.string(), std::string_view(error.what())));
  }
}

}  // namespace vkvet
