# The installed tree, and the tarball of it. Every path in it is relative, so it may be moved.
option(VKVET_BUNDLE "Install the shared libraries that vkvet needs, in lib/vkvet/runtime" ON)

add_custom_target(vkvet-installable DEPENDS vkvet vkvet-worker vkvet-replay vkvet_lookup VkLayer_vkvet_policy VkLayer_vkvet_capture vkvet_installed_policy)

install(TARGETS vkvet vkvet-worker vkvet-replay RUNTIME DESTINATION bin)
configure_file(runners/fleet.sh ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/vkvet-fleet COPYONLY)
install(PROGRAMS runners/fleet.sh DESTINATION bin RENAME vkvet-fleet)
install(FILES ${PROJECT_BINARY_DIR}/lib/vkvet/libvulkan.so.1 DESTINATION lib/vkvet)
install(FILES server/vkvet.service DESTINATION share/vkvet)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE DESTINATION share/doc/vkvet)
install(DIRECTORY docs DESTINATION share/doc/vkvet)
set_target_properties(vkvet PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
set_target_properties(vkvet_lookup VkLayer_vkvet_policy VkLayer_vkvet_capture PROPERTIES INSTALL_RPATH $ORIGIN)
# Otherwise CMake pads the build's search paths with empty entries, each of which means the working folder.
set_target_properties(vkvet vkvet_lookup VkLayer_vkvet_policy VkLayer_vkvet_capture
                      PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

if(VKVET_BUNDLE)
  find_program(PATCHELF patchelf)
  install(CODE "set(PATCHELF \"${PATCHELF}\")\nset(built \"$<TARGET_FILE:vkvet>\")")
  install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/bundle.cmake)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME vkvet-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
