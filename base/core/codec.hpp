#pragma once

// The binary form of everything that vkvet stores, from each struct's list of fields (fields.hpp).
//
// A value starts with its kind (wire.hpp), so a reader can skip a value that it does not know. A struct is its fields,
// each after its name. A reader skips unknown names and leaves absent fields at their defaults, so older and newer
// programs read each other's records. Each text is written out once, and later by its number; so is each list of names.

#include "base/core/codec_reader.hpp"
#include "base/core/codec_writer.hpp"

namespace vkvet {

// Equal values give equal bytes.
template <class T>
std::string encode(const T& value) {
  codec::Writer writer;
  writer.write(value);
  return writer.take_bytes();
}

// Throws FormatError unless the bytes are one whole T, which takes about `most_bytes` of memory or less.
template <class T>
T decode(std::string_view bytes, std::size_t most_bytes = std::numeric_limits<std::size_t>::max()) {
  codec::Reader reader{RecordBytes(bytes, most_bytes)};
  T value{};
  reader.read(value);
  reader.expect_end();
  return value;
}

}  // namespace vkvet
