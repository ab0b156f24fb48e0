find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(simdutf REQUIRED)

vkvet_library(vkvet_quirks nlohmann_json::nlohmann_json)
target_include_directories(vkvet_quirks SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(vkvet_quirks PRIVATE simdutf::simdutf)
add_subdirectory(layer)
