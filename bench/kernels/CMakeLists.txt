file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(vkvet-bench ${sources})
target_link_libraries(vkvet-bench PRIVATE vkvet_probe vkvet_kernels vkvet_snapshot vkvet_cli11)
add_dependencies(vkvet-bench vkvet-worker vkvet_installed_policy)
