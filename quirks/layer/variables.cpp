#include "quirks/layer/variables.hpp"

#include "base/core/strings.hpp"

namespace vkvet::layer {

std::string format_hide_requests(const std::vector<HideRequest>& requests) {
  std::vector<std::string> items;
  items.reserve(requests.size());
  for (const HideRequest& request : requests) {
    items.push_back(concat(request.feature, "@", request.model, "@", request.engine));
  }
  return join(items, ",");
}

std::vector<HideRequest> parse_hide_requests(std::string_view text) {
  constexpr std::size_t kFields = 3;
  std::vector<HideRequest> requests;
  for (const std::string_view item : split(text, ',')) {
    if (item.empty()) {
      continue;
    }
    std::vector<std::string_view> fields = split(item, '@');
    fields.resize(kFields);
    requests.push_back(
        {.feature = std::string(fields[0]), .model = std::string(fields[1]), .engine = std::string(fields[2])});
  }
  return requests;
}

std::vector<std::string> features_to_hide(const std::vector<HideRequest>& requests, const Device& device,
                                          std::string_view engine) {
  std::vector<std::string> features;
  for (const HideRequest& request : requests) {
    const bool fits_device = request.model.empty() || request.model == model_key(device);
    const bool fits_engine = request.engine.empty() || request.engine == engine;
    if (fits_device && fits_engine) {
      features.push_back(request.feature);
    }
  }
  return features;
}

}  // namespace vkvet::layer
