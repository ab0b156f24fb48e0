add_library(vkvet_protocol STATIC protocol.cpp)
target_link_libraries(vkvet_protocol PUBLIC vkvet_quirks)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(main|protocol).cpp$")
add_library(vkvet_executor STATIC ${sources})
target_link_libraries(vkvet_executor PUBLIC vkvet_vulkan)

# It shares its process with a driver, so it brings no shared library but the loader.
add_executable(vkvet-worker main.cpp)
target_link_libraries(vkvet-worker PRIVATE vkvet_executor)
target_link_options(vkvet-worker PRIVATE -static-libstdc++ -static-libgcc LINKER:--enable-new-dtags)
set_target_properties(vkvet-worker PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib/vkvet)
