#include "workflows/explain/reading/gpu_names.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "base/text/lines.hpp"
#include "quirks/model/driver.hpp"
#include "workflows/explain/reading/gpu_spellings.hpp"
#include "workflows/explain/reading/phrases.hpp"

namespace vkvet {
namespace {

constexpr std::size_t kMostGpus = 4;
constexpr std::size_t kMostMatches = 100;

// Words are capitalised, and abbreviations and model numbers are in capitals.
std::string in_vendors_case(std::string_view part) {
  static const Pattern kWord(R"((?i)\b(?:ti|gen|(?!rdna)[a-z]{4,20}|pro|max|ada)\b)");
  std::string name;
  std::ranges::transform(part, std::back_inserter(name), [](unsigned char c) { return std::toupper(c); });
  if (matches_glob("I*-*", name)) {  // As in Core i5-8400.
    name.front() = 'i';
  }
  for (const PatternMatch& word : kWord.find_all(part, part.size())) {
    name.replace(word.start + 1, word[0].size() - 1, lower_case(word[0].substr(1)));
  }
  return name;
}

Device device_spelled(const GpuSpelling& spelling, const PatternMatch& match) {
  static const Pattern kSuper(R"((?i)\b(?:166|20[678]|40[78])0s\z)");  // As in "2080S".
  Device device{.name = std::string(spelling.prefix)};
  for (const std::string_view part : std::span(match.groups).subspan(1)) {
    if (device.name.ends_with('+')) {
      device.name.pop_back();
    } else if (!part.empty()) {
      device.name += ' ';
    }
    device.name += in_vendors_case(part);
  }
  if (kSuper.occurs_in(match[0]) && device.name.starts_with("NVIDIA")) {
    device.name += " Super";
  }
  if (!spelling.type.empty()) {
    device.type = spelling.type;
  }
  return device;
}

// "RX 7900" is the "RX 7900 XTX" that the text names elsewhere.
void add_gpu(std::vector<Device>& devices, Device added) {
  const auto same = std::ranges::find_if(devices, [&](const Device& known) {
    return known.name.starts_with(added.name) || added.name.starts_with(known.name);
  });
  if (same != devices.end() && added.name.size() > same->name.size()) {
    *same = std::move(added);
  } else if (same == devices.end() && devices.size() < kMostGpus) {
    devices.push_back(std::move(added));
  }
}

std::vector<Device> gpus_spelled(std::span<const GpuSpelling> spellings, std::string_view text) {
  std::multimap<std::size_t, Device> by_place;
  for (const GpuSpelling& spelling : spellings) {
    for (const PatternMatch& match : spelling.pattern.find_all(text, kMostMatches)) {
      by_place.emplace(match.start, device_spelled(spelling, match));
    }
  }
  std::vector<Device> devices;
  for (auto& [place, device] : by_place) {
    add_gpu(devices, std::move(device));
  }
  return devices;
}

std::vector<Device> products_named_in(std::string_view text) {
  static const std::vector<GpuSpelling> kProducts = product_spellings();
  return gpus_spelled(kProducts, text);
}

// A chip's several names are one GPU, and the first spelling that fits says the most.
std::optional<Device> chip_named_in(std::string_view text) {
  static const std::vector<GpuSpelling> kChips = chip_spellings();
  for (const GpuSpelling& spelling : kChips) {
    if (const std::optional<PatternMatch> match = spelling.pattern.find(text)) {
      return device_spelled(spelling, *match);
    }
  }
  return std::nullopt;
}

std::vector<Device> gpus_by_vendor(std::string_view text) {
  static const std::vector<GpuSpelling> kVendors = vendor_spellings();
  return gpus_spelled(kVendors, text);
}

std::vector<Device> gpus_without_product(std::string_view text) {
  std::vector<Device> devices = gpus_by_vendor(text);
  if (const std::optional<Device> chip = chip_named_in(text)) {
    std::erase_if(devices, [&](const Device& device) { return vendor_of(device) == vendor_of(*chip); });
    devices.insert(devices.begin(), *chip);
  }
  return devices;
}

// The clauses that say of something that it works.
std::string praise_in(std::string_view sentences) {
  static const Pattern kClause(R"((?i)(?:(?!\b(?:but|however|while|whereas)\b)[^\n;]){1,400})");
  static const Pattern kPraise = any_phrase({"{works}|unaffected"});
  static const Pattern kDoubt = any_phrase({"{fails to}|{fails}|{other backend}|cpu|before|version|if|when"});
  std::string praise;
  for (const PatternMatch& clause : kClause.find_all(sentences, sentences.size())) {
    if (kPraise.occurs_in(clause[0]) && !kDoubt.occurs_in(clause[0])) {
      praise.append(clause[0]).push_back('\n');
    }
  }
  return praise;
}

// The words that name a GPU which the author no longer has.
std::string_view replaced_in(std::string_view sentences) {
  static const Pattern kReplaced =
      any_phrase({R"((?:upgrad|replac|swapp?)\w{0,3} (?:from )?my \K.{3,30}?(?= (?:to|with|for) ))"});
  const std::optional<PatternMatch> replaced = kReplaced.find(sentences);
  return replaced ? (*replaced)[0] : "";
}

// The title, and what follows a heading or a label that asks for the hardware.
std::string hardware_in(const Story& story, std::string_view text) {
  static const Pattern kField(
      R"((?i)^#{2,4} (?:hardware|gpu)[^\n]{0,30}\n\K(?:[^#]|#(?!#)){1,600}|^\W{0,6}(?:\w{1,10} )?gpus?\b[^\n:]{0,20}:\K.{1,200})");
  std::string hardware;
  for (const PatternMatch& field : kField.find_all(text, kMostMatches)) {
    hardware.append(field[0]).push_back('\n');
  }
  return products_named_in(hardware).empty() ? "" : concat(hardware, story.title);
}

}  // namespace

std::vector<Device> gpus_named_in(std::string_view text) {
  const std::vector<Device> products = products_named_in(text);
  return products.empty() ? gpus_without_product(text) : products;
}

std::vector<Device> gpus_of_report(const Story& story, std::string_view text) {
  static const std::vector<GpuSpelling> kNumbers = number_spellings();
  const std::string hardware = hardware_in(story, text);
  std::vector<Device> devices = products_named_in(hardware.empty() ? text : hardware);
  if (devices.empty()) {
    devices = gpus_spelled(kNumbers, story.sentences);
  }
  const std::string_view replaced = replaced_in(story.sentences);
  std::vector<Device> cleared = products_named_in(concat(praise_in(story.sentences), replaced));
  std::ranges::move(gpus_spelled(kNumbers, replaced), std::back_inserter(cleared));
  const auto is_cleared = [&](const Device& device) {
    return std::ranges::any_of(cleared, [&](const Device& other) { return device.name.starts_with(other.name); });
  };
  // A laptop's second GPU is often named only by its vendor, or as the integrated one.
  const bool has_discrete = std::ranges::any_of(
      devices, [&](const Device& device) { return device.type == "discrete" && !is_cleared(device); });
  for (Device& device : has_discrete ? gpus_by_vendor(hardware) : gpus_without_product(text)) {
    const auto has_its_vendor = [&](const Device& known) { return vendor_of(known) == vendor_of(device); };
    if (std::ranges::none_of(devices, has_its_vendor)) {
      devices.push_back(std::move(device));
    }
  }
  if (!std::ranges::all_of(devices, is_cleared)) {
    std::erase_if(devices, is_cleared);
  }
  return devices;
}

std::optional<Device> gpu_in_title(std::string_view title) {
  static const Pattern kContrast(R"((?i)(?<!not |n't )\b(?:but|while|works|working|fine|than|vs|instead of|when)\b)");
  static const Pattern kIntegrated(R"((?i)\b(?:igpu|integrated|apu)\b|集显|核显)");
  const std::optional<PatternMatch> contrast = kContrast.find(title);
  const std::string_view complaint = contrast ? title.substr(0, contrast->start) : title;
  std::vector<Device> named = gpus_named_in(complaint);
  if (!named.empty()) {
    return std::move(named.front());
  }
  return kIntegrated.occurs_in(complaint) ? std::optional(Device{.type = "integrated"}) : std::nullopt;
}

}  // namespace vkvet
