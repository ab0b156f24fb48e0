#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace vkvet {

// A file's bytes as UTF-8 with "\n" line ends and no byte order mark. The mark tells UTF-16 from UTF-8.
// Throws InputError for what is not text.
std::string decode_text(std::string_view bytes);

// read_file and decode_text: what every reader of a user's file starts with. Errors name the file.
std::string read_text(const std::filesystem::path& path, std::size_t most_bytes);

}  // namespace vkvet
