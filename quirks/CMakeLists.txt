find_package(simdjson REQUIRED)
find_package(tomlplusplus REQUIRED)

# This builds model/, matching/, evidence/ and policy/ too, as vkvet_lookup_static.
add_subdirectory(lookup)

file(GLOB sources CONFIGURE_DEPENDS compare/*.cpp formats/*.cpp)
add_library(vkvet_quirks STATIC ${sources})
target_link_libraries(vkvet_quirks PUBLIC vkvet_lookup_static vkvet_base)
target_link_libraries(vkvet_quirks PRIVATE simdjson::simdjson tomlplusplus::tomlplusplus)

file(GLOB rules CONFIGURE_DEPENDS rules/*.toml)
vkvet_embed(vkvet_quirks embedded_rules ${CMAKE_CURRENT_SOURCE_DIR}/rules ${rules})

add_subdirectory(snapshot)
add_subdirectory(layer)
