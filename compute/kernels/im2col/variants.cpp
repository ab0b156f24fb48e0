#include <bit>

#include "base/text/text.hpp"
#include "compute/kernels/common/subgroups.hpp"
#include "compute/kernels/im2col/im2col.hpp"

namespace vkvet {
namespace {

// How much goes into one slice of each tensor. The input is cut between images or, failing that, between channels.
struct Cuts {
  std::uint64_t images;
  std::uint64_t channels;
  std::uint64_t positions;
};

Cuts no_cuts(const SlidingWindow& shape) {
  return {shape.images, shape.channels, shape.images * shape.image_positions};
}

// Even a tensor that would fit is halved, so that a pass on a small case has tested the seams.
Cuts cuts_within(const Im2col& problem, std::uint64_t most_bytes) {
  const SlidingWindow& shape = problem.shape;
  const auto fitting = [&](std::uint64_t count, std::uint64_t bytes_each) {
    return std::clamp<std::uint64_t>(most_bytes / bytes_each, 1, ceil_div(count, 2));
  };
  Cuts cuts = no_cuts(shape);
  cuts.positions = fitting(cuts.positions, problem.row_length() * problem.output.element_bytes);
  const std::uint64_t channel_bytes = shape.channel_elements * 4;
  cuts.images = fitting(shape.images, shape.channels * channel_bytes);
  if (shape.images == 1 || shape.channels * channel_bytes > most_bytes) {
    cuts.channels = fitting(shape.channels, channel_bytes);
    cuts.channels = cuts.channels > 8 ? cuts.channels / 8 * 8 : cuts.channels;
  }
  return cuts;
}

// How many elements are stored at once: rows, and the columns where a slice of the input starts, must be multiples.
std::uint32_t unit_width(const Im2col& problem, const Cuts& cuts) {
  const auto suits = [&](std::uint32_t width) {
    return problem.row_length() % width == 0 && cuts.channels * problem.shape.taps % width == 0;
  };
  const std::uint32_t widest = 16 / problem.output.element_bytes;
  if (suits(widest)) {
    return widest;
  }
  return problem.type == "f16" && suits(2) ? 2 : 1;
}

std::uint32_t shared_unit_bytes(std::uint32_t width) { return width > 2 ? 16 : 4; }

// Narrow units need wider tiles to write as much at once, and short rows need no wide ones.
std::uint32_t units_in_tile(const Im2col& problem, std::uint32_t width, const Tuning& tuning) {
  if (tuning.contains("direct")) {
    return tuning.at("units");
  }
  const std::uint32_t wanted = tuning.at("units") * 16 / shared_unit_bytes(width);
  const auto widest = static_cast<std::uint32_t>(std::bit_ceil(problem.row_length() / width));
  return std::max(std::min(wanted, widest), tuning.at("lanes") / 32);
}

Plan plan_for(const Im2col& problem, const Cuts& cuts, bool by_address, const Tuning& tuning) {
  const SlidingWindow& shape = problem.shape;
  const std::uint32_t width = unit_width(problem, cuts);
  const std::uint32_t height = tuning.at("positions");
  const std::uint32_t units = units_in_tile(problem, width, tuning);
  Program program{.shader = formatted("im2col/im2col.{}x{}.{}", problem.type, width, by_address ? "address" : "bound"),
                  .lanes = tuning.at("lanes"),
                  .shared_bytes = (height + units * width) * 16 + height * (units + 1) * shared_unit_bytes(width),
                  .by_address = by_address};
  program.specialise({{"POSITIONS", height},
                      {"UNITS", units},
                      {"HAS_DEPTH", shape.axes[2].size + shape.axes[2].padding > 1},
                      {"DIRECT", tuning.contains("direct")}});
  std::vector<std::uint32_t> geometry;
  for (const auto& [size, window, outputs, stride, padding, dilation] : shape.axes) {
    geometry.insert(geometry.end(), {size, window, outputs, stride, padding, dilation});
  }

  Plan plan;
  const std::uint64_t length = problem.row_length();
  const std::uint64_t positions = shape.images * shape.image_positions;
  for (const auto [image, images] : runs_of(shape.images, cuts.images)) {
    for (const auto [channel, channels] : runs_of(shape.channels, cuts.channels)) {
      const Slice source = problem.input_slice(0, (image * shape.channels + channel) * shape.channel_elements,
                                               images * channels * shape.channel_elements);
      const std::uint64_t first_unit = channel * shape.taps / width;
      const std::uint64_t end_unit = (channel + channels) * shape.taps / width;
      for (const auto [row, rows] : runs_of(positions, cuts.positions)) {
        const std::uint64_t first = std::max(row, image * shape.image_positions);
        const std::uint64_t end = std::min(row + rows, (image + images) * shape.image_positions);
        if (first >= end) {
          continue;
        }
        auto arguments = words(shape.channels, length / width, first, end, first_unit, end_unit, source.first, row);
        arguments.insert(arguments.begin(), geometry.begin(), geometry.end());
        plan.add({program,
                  {plan.add(source), plan.add(problem.output_slice(row * length, rows * length))},
                  arguments,
                  ceil_div(end - first, height) * ceil_div(end_unit - first_unit, units)});
      }
    }
  }
  return plan;
}

// A tile has so many "positions", and of each so many "units" of 16 bytes.
std::vector<Tuning> tunings(const Capabilities& capabilities) {
  const auto tile = [](std::uint32_t lanes, std::uint32_t positions, std::uint32_t units) {
    return Tuning{{"lanes", lanes}, {"positions", positions}, {"units", units}};
  };
  std::vector all{tile(128, 64, 8), tile(256, 64, 16), tile(256, 128, 8), tile(128, 32, 8)};
  if (const auto lanes = narrow_subgroup(capabilities)) {
    all.insert(all.begin(), tile(*lanes, 64, *lanes));
    all.front()["direct"] = 1;
  }
  return all;
}

}  // namespace

std::vector<Variant> Im2col::variants(const Capabilities& capabilities) const {
  const auto variant = [this, &capabilities](std::string name, Cuts cuts, bool by_address) -> Variant {
    return {.name = std::move(name),
            .plan = [=, this](const Tuning& tuning) { return plan_for(*this, cuts, by_address, tuning); },
            .tunings = tunings(capabilities)};
  };
  Variant address = variant("address", no_cuts(shape), true);
  address.features = {"buffer_address"};
  if (!capabilities.features.empty() && !capabilities.has("shaderInt64")) {
    address.unsupported = "the driver does not advertise 64-bit integers";
  }
  return {variant("portable", no_cuts(shape), false), address,
          variant("chunked", cuts_within(*this, chunk_bytes(capabilities)), false)};
}

}  // namespace vkvet
