find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(vkvet ${sources})
# CLI11 is slow to compile, so cli11.cpp holds its functions once.
target_compile_definitions(vkvet PRIVATE CLI11_COMPILE)
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS VKVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(vkvet PRIVATE
  CLI11::CLI11
  vkvet_probe
  vkvet_db
  vkvet_snapshot
  vkvet_server
  vkvet_quirks
)
add_dependencies(vkvet vkvet-worker vkvet_installed_policy)
