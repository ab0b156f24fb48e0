#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace vkvet {

// $VKVET_HOME, or vkvet in the XDG data folder. Not created here.
std::filesystem::path data_folder();

// The folder above the running program's: the build tree or the installed one, with bin/, lib/ and share/.
std::filesystem::path install_folder();

// The bytes of a file, or of standard input for "-". Throws InputError if unreadable or longer than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);

// Whether this user may create files in the folder.
bool is_writable(const std::filesystem::path& folder);

// Whether it is a file that this user may run.
bool is_program(const std::filesystem::path& file);

// The program that a shell would start: a name without a slash is looked up on PATH. Empty if there is none.
std::optional<std::filesystem::path> find_program(const std::string& name);

// Throws now what writing the file after a long job would throw. An empty name is no file.
void check_writable(const std::filesystem::path& file);

// Leaves the old file or the whole new one, also after a power loss.
void write_file(const std::filesystem::path& path, std::string_view content);

// Syncs `finished`, renames it to `path`, and syncs their folder.
void replace_file(const std::filesystem::path& finished, const std::filesystem::path& path);

// A name beside `path` that no other thread or process uses.
std::filesystem::path temporary_beside(const std::filesystem::path& path);

}  // namespace vkvet
