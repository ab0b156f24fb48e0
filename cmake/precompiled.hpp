#pragma once

// See precompile.cmake. Files still include what they use.

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <format>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <thread>
#include <unordered_map>
#include <variant>
#include <vector>

// Never called. It has the parser and the serialiser instantiated here, once.
inline std::string vkvet_instantiate_json(std::string_view text) {
  nlohmann::json json = nlohmann::json::parse(text);
  json["a"] = {{"integer", 1}, {"text", "s"}, {"real", 1.0}, {"string", std::string()}, {"flag", true}};
  json.push_back(json.at("a"));
  return json.dump() + json.get<std::string>() + std::format("{}", json == json.front());
}
