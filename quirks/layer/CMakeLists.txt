add_library(vkvet_layer_chain OBJECT chain.cpp)
target_link_libraries(vkvet_layer_chain PUBLIC Vulkan::Headers Threads::Threads)

# vkvet_layer_manifest(NAME DESCRIPTION FOLDER): a manifest that finds the layer NAME by a relative path.
function(vkvet_layer_manifest name description folder)
  file(RELATIVE_PATH library_path ${folder} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libVkLayer_vkvet_${name}.so)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/manifest.json.in ${folder}/VkLayer_vkvet_${name}.json @ONLY)
endfunction()

# vkvet_layer(NAME DESCRIPTION MANIFEST_FOLDER SOURCES...): the target VkLayer_vkvet_NAME, which is the layer
# VK_LAYER_VKVET_NAME, and its manifest. See chain.hpp.
function(vkvet_layer name description manifest_folder)
  set(target VkLayer_vkvet_${name})
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE vkvet_layer_chain)
  # A layer is loaded into other people's programs: it brings its own C++ runtime and shows them one symbol.
  target_link_options(${target} PRIVATE -static-libstdc++ -static-libgcc LINKER:--version-script=${exports}
                      LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports})
  vkvet_layer_manifest(${name} "${description}" ${manifest_folder})
endfunction()

# What the layer shares with the programs that start others under it. It needs no Vulkan.
add_library(vkvet_restrictions STATIC known_engines.cpp report.cpp restrictions.cpp variables.cpp warnings.cpp)
target_link_libraries(vkvet_restrictions PUBLIC vkvet_lookup_static)

file(GLOB masking CONFIGURE_DEPENDS masking/*.cpp)
add_library(vkvet_masking STATIC ${masking})
target_link_libraries(vkvet_masking PUBLIC Vulkan::Headers vkvet_restrictions)

add_library(vkvet_layer_subject OBJECT subject.cpp)
target_link_libraries(vkvet_layer_subject PUBLIC Vulkan::Headers vkvet_lookup_static)

set(description "Hides what vkvet's policy denies")
set(usual_folder share/vulkan/explicit_layer.d)
# For `exec`, which has the loader search share/vkvet/loader. Searching share/ would also find other packages' drivers.
set(private_folder share/vkvet/loader/vulkan/explicit_layer.d)

file(GLOB hooks CONFIGURE_DEPENDS hooks/*.cpp)
vkvet_layer(policy "${description}" ${PROJECT_BINARY_DIR}/${usual_folder} ${hooks})
vkvet_layer_manifest(policy "${description}" ${PROJECT_BINARY_DIR}/${private_folder})
target_link_libraries(VkLayer_vkvet_policy PRIVATE vkvet_masking vkvet_layer_subject)
install(TARGETS VkLayer_vkvet_policy LIBRARY DESTINATION lib)
foreach(folder IN ITEMS ${usual_folder} ${private_folder})
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/VkLayer_vkvet_policy.json DESTINATION ${folder})
endforeach()
