#include "db/search/search.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/core/error.hpp"
#include "base/os/files.hpp"
#include "base/text/table.hpp"
#include "base/text/text.hpp"
#include "cli/verb.hpp"
#include "db/store/history.hpp"
#include "quirks/formats/plain_names.hpp"
#include "quirks/model/driver.hpp"

namespace vkvet {
namespace {

struct Options {
  std::vector<std::string> terms;
  Search search;
  bool json = false;
};

std::string or_unknown(const std::string& text) { return text.empty() ? "unknown" : text; }

std::string remark(const SearchHit& hit) {
  std::vector<std::string> remarks;
  if (hit.by_extension) {
    remarks.emplace_back("lists the extension, and not the feature's bit");
  }
  if (!hit.newest_lacks.empty()) {
    remarks.push_back("not in " + hit.newest_lacks);
  }
  if (!hit.newest_unreported.empty()) {
    remarks.push_back("not reported for " + hit.newest_unreported);
  }
  return join(remarks, "; ");
}

std::vector<std::string> hit_row(const SearchHit& hit, const SearchAnswer& answer, bool all_versions) {
  const Device& device = hit.device.device;
  std::vector<std::string> row{
      device.name + (device.type == "cpu" ? " (software)" : ""), driver_name(device).value_or("unknown"),
      or_unknown(driver_version(device).value_or(Version()).text), device.os.value_or("unknown")};
  for (std::size_t column = 0; column < hit.values.size(); ++column) {
    const auto& value = hit.values[column];
    row.push_back(value ? format_limit(answer.columns[column], *value) : "not reported");
  }
  if (!all_versions) {
    row.insert(row.end(), {or_unknown(hit.since), std::to_string(hit.builds)});
  }
  row.push_back(remark(hit));
  return row;
}

Table hits_table(const SearchAnswer& answer, bool all_versions) {
  std::vector<std::string> heading{"Device", "Driver", "Version", "OS"};
  heading.insert(heading.end(), answer.columns.begin(), answer.columns.end());
  if (!all_versions) {
    heading.insert(heading.end(), {"Since", "Builds"});
  }
  Table table{heading};
  for (const SearchHit& hit : answer.hits) {
    table.push_back(hit_row(hit, answer, all_versions));
  }
  return table;
}

void print_text(const SearchAnswer& answer, const Search& search) {
  for (const auto& [term, meaning] : answer.terms) {
    std::cout << printable(formatted("'{}' {}", term, meaning)) << '\n';
  }
  std::cout << formatted("{} of {} stored driver builds match. This is what they advertise, not what was measured.\n",
                         answer.matching_builds, answer.stored_builds);
  if (answer.unreported_builds > 0) {
    std::cout << formatted("The reports of {} more do not say. {}\n", answer.unreported_builds,
                           search.unreported ? "These are they." : "--unreported lists them.");
  }
  if (!answer.hits.empty()) {
    std::cout << '\n' << terminal_table(hits_table(answer, search.all_versions));
  }
  if (answer.hits.size() != answer.total) {
    std::cout << formatted("\n{} of {} rows. Narrow the search, or use --limit and --offset.\n", answer.hits.size(),
                           answer.total);
  }
}

Exit search(Options options) {
  if (!History::exists(data_folder())) {
    throw InputError("nothing is stored yet: run `vkvet import` on some reports, or `vkvet probe`");
  }
  options.search.terms = join(options.terms, " ");
  History history(data_folder(), History::access_to(data_folder()));
  const SearchAnswer answer = search_capabilities(history.read(), options.search);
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
                     "Extensions, features, limits, matrix shapes, drivers, ids, systems and parts of names");
  command.add_flag("--all-versions", options->search.all_versions, "List every driver build, not each GPU's newest");
  command.add_flag("--unreported", options->search.unreported, "List instead those whose reports do not say");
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
