find_package(Vulkan REQUIRED)

# Like the worker, it brings no shared library but the loader.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_executable(vkvet-replay ${sources})
target_link_libraries(vkvet-replay PRIVATE Vulkan::Headers ${PROJECT_BINARY_DIR}/lib/vkvet/libvulkan.so.1 m)
target_link_options(vkvet-replay PRIVATE LINKER:--enable-new-dtags)
set_target_properties(vkvet-replay PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/vkvet)
