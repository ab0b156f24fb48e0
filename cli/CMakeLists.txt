find_package(CLI11 REQUIRED)

# CLI11 is slow to compile, so cli11.cpp holds its functions once.
add_library(vkvet_cli11 STATIC cli11.cpp)
target_link_libraries(vkvet_cli11 PUBLIC CLI11::CLI11)
target_compile_definitions(vkvet_cli11 PUBLIC CLI11_COMPILE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/cli11.cpp$")
add_executable(vkvet ${sources})
set_source_files_properties(main.cpp PROPERTIES COMPILE_DEFINITIONS VKVET_VERSION="${PROJECT_VERSION}")
target_link_libraries(vkvet PRIVATE
  vkvet_cli11
  vkvet_probe
  vkvet_workflows
  vkvet_db
  vkvet_kernels
  vkvet_reference
  vkvet_snapshot
  vkvet_server
  vkvet_quirks
)
add_dependencies(vkvet vkvet-worker vkvet-replay vkvet_installed_policy VkLayer_vkvet_policy VkLayer_vkvet_capture)

install(FILES completions/vkvet.bash DESTINATION share/bash-completion/completions RENAME vkvet)
install(FILES completions/vkvet.zsh DESTINATION share/zsh/site-functions RENAME _vkvet)
install(FILES completions/vkvet.fish DESTINATION share/fish/vendor_completions.d)
