#include "db/reports/search.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/store/history.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> terms;
  Search search;
  bool json = false;
};

std::string cell(const Json& value, std::string_view if_null = "unknown") {
  if (value.is_null()) {
    return std::string(if_null);
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

Table hits_table(const Json& answer, bool all_versions) {
  Table table{{"Device", "Driver", "Version", "OS"}};
  std::ranges::transform(answer.at("columns"), std::back_inserter(table[0]),
                         [](const Json& name) { return cell(name); });
  if (!all_versions) {
    table[0].insert(table[0].end(), {"Since", "Builds", "Not in"});
  }
  for (const Json& hit : answer.at("devices")) {
    const Json& device = hit.at("device");
    auto& row = table.emplace_back();
    row = {cell(device.at("name")) + (device.at("type") == "cpu" ? " (software)" : ""),
           cell(device.at("driver").at("name")), cell(device.at("driver").at("version")), cell(device.at("os"))};
    std::ranges::transform(hit.at("values"), std::back_inserter(row), [](const Json& value) { return cell(value); });
    if (!all_versions) {
      row.insert(row.end(), {cell(hit.at("since")), cell(hit.at("builds")), cell(hit.at("newest_lacks"), "")});
    }
  }
  return table;
}

void print_text(const Json& answer, const Search& search) {
  for (const Json& term : answer.at("terms")) {
    std::cout << printable(formatted("'{}' {}", cell(term.at("term")), cell(term.at("meaning")))) << '\n';
  }
  std::cout << formatted("{} of {} stored driver builds match. This is what they advertise, not what was measured.\n",
                         cell(answer.at("matching_builds")), cell(answer.at("stored_builds")));
  const std::size_t shown = answer.at("devices").size();
  if (shown > 0) {
    std::cout << '\n' << terminal_table(hits_table(answer, search.all_versions));
  }
  if (shown != answer.at("total")) {
    std::cout << formatted("\n{} of {} rows. Narrow the search, or use --limit and --offset.\n", shown,
                           cell(answer.at("total")));
  }
}

Exit search(Options options) {
  if (!History::exists(data_folder())) {
    throw InputError("nothing is stored yet: run `vkvet import` on some reports, or `vkvet probe`");
  }
  options.search.terms = join(options.terms, " ");
  History history(data_folder());
  const Json answer = search_capabilities(history.read(), options.search);
  if (options.json) {
    std::cout << dump_json(answer, 2) << '\n';
  } else {
    print_text(answer, options.search);
  }
  return Exit::kDone;
}

Action declare(CLI::App& command) {
  const auto options = std::make_shared<Options>();
  command.add_option("terms", options->terms,
                     "Extensions, features, limits, matrix shapes, drivers and parts of names");
  command.add_flag("--all-versions", options->search.all_versions, "List every driver build, not each GPU's newest");
  command.add_option("--limit", options->search.limit, "Print at most this many rows")
      ->capture_default_str()
      ->check(CLI::NonNegativeNumber);
  command.add_option("--offset", options->search.offset, "Leave out this many rows first")
      ->check(CLI::NonNegativeNumber);
  command.add_flag("--json", options->json, "Print JSON");
  return [options] { return search(*options); };
}

const Verb kSearch("search", "Find the stored devices and drivers that advertise something",
                   "vkvet search VK_KHR_cooperative_matrix radv\n"
                   "vkvet search 'maxBufferSize>4GiB' shaderFloat16\n"
                   "vkvet search 16x16x16/a=f16/c=f32 --all-versions",
                   declare);

}  // namespace
}  // namespace vkvet
