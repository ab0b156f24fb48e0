find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_package(simdjson REQUIRED)
find_package(simdutf REQUIRED)
find_package(tomlplusplus REQUIRED)

# vkvet_lookup_static holds the files of this folder that the lookup library shares; vkvet_quirks holds the rest.
add_subdirectory(lookup)
get_target_property(shared_sources vkvet_lookup_objects SOURCES)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${shared_sources})
add_library(vkvet_quirks STATIC ${sources})
target_link_libraries(vkvet_quirks PUBLIC vkvet_lookup_static nlohmann_json::nlohmann_json)
target_include_directories(vkvet_quirks SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(vkvet_quirks PRIVATE simdjson::simdjson simdutf::simdutf tomlplusplus::tomlplusplus)

file(GLOB rules CONFIGURE_DEPENDS rules/*.toml)
vkvet_embed(vkvet_quirks embedded_rules ${CMAKE_CURRENT_SOURCE_DIR}/rules ${rules})

add_subdirectory(snapshot)
add_subdirectory(layer)
