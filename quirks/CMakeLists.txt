find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

vkvet_library(vkvet_quirks nlohmann_json::nlohmann_json)
target_include_directories(vkvet_quirks SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
