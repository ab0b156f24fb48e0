#pragma once

// What `doctor` and `tune` share: the command after `--`, and the options that say whether a run of it works.

#include <CLI/CLI.hpp>

#include "workflows/program/runner.hpp"

namespace vkvet {

// Adds --expect, --reference and --test, and returns them.
std::vector<CLI::Option*> add_check_options(CLI::App& command, ProgramRequest& request);

// A whole number of seconds, up to a day.
CLI::Option* add_seconds_option(CLI::App& command, const std::string& name, std::optional<Seconds>& value,
                                const std::string& description);

// The words after the options; none if there are none. Throws InputError for an unknown option.
std::vector<std::string> command_after_options(const CLI::App& command);

}  // namespace vkvet
