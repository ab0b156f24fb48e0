add_library(vkvet_layer_chain OBJECT chain.cpp)
target_link_libraries(vkvet_layer_chain PUBLIC Vulkan::Headers Threads::Threads)

# vkvet_layer(NAME DESCRIPTION MANIFEST_FOLDER SOURCES...): the target VkLayer_vkvet_NAME, which is the layer
# VK_LAYER_VKVET_NAME, and a manifest that finds it by a relative path. See chain.hpp.
function(vkvet_layer name description manifest_folder)
  set(target VkLayer_vkvet_${name})
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE vkvet_layer_chain)
  # A layer is loaded into other people's programs: it brings its own C++ runtime and shows them one symbol.
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--version-script=${exports}
                      LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  file(RELATIVE_PATH library_path ${manifest_folder} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${target}.so)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/manifest.json.in ${manifest_folder}/${target}.json @ONLY)
endfunction()

add_library(vkvet_restrictions STATIC restrictions.cpp)
target_link_libraries(vkvet_restrictions PUBLIC Vulkan::Headers vkvet_lookup_static)

set(manifests share/vulkan/explicit_layer.d)
vkvet_layer(policy "Hides what vkvet's policy denies" ${PROJECT_BINARY_DIR}/${manifests} policy_layer.cpp)
target_link_libraries(VkLayer_vkvet_policy PRIVATE vkvet_restrictions)
install(TARGETS VkLayer_vkvet_policy LIBRARY DESTINATION lib)
install(FILES ${PROJECT_BINARY_DIR}/${manifests}/VkLayer_vkvet_policy.json DESTINATION ${manifests})
