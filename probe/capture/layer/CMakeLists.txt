# Only `check` turns it on, so its manifest is in the private folder alone.
set(manifests share/vkvet/loader/vulkan/explicit_layer.d)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
vkvet_layer(capture "Records dispatches for vkvet check" ${PROJECT_BINARY_DIR}/${manifests} ${sources})
target_link_libraries(VkLayer_vkvet_capture PRIVATE vkvet_layer_subject vkvet_capture)
install(TARGETS VkLayer_vkvet_capture LIBRARY DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/${manifests}/VkLayer_vkvet_capture.json DESTINATION ${manifests})
