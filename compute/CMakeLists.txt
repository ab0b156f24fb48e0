# The driver that is probed on a machine with no GPU.
find_file(VKVET_LAVAPIPE lvp_icd.${CMAKE_SYSTEM_PROCESSOR}.json PATH_SUFFIXES share/vulkan/icd.d)
if(VKVET_LAVAPIPE)
  configure_file(${VKVET_LAVAPIPE} ${PROJECT_BINARY_DIR}/share/vkvet/lavapipe.json COPYONLY)
endif()

find_file(VULKAN_REGISTRY vk.xml PATH_SUFFIXES share/vulkan/registry REQUIRED)

add_subdirectory(kernels)
add_subdirectory(reference)
add_subdirectory(cases)
add_subdirectory(vulkan)
add_subdirectory(worker)
add_subdirectory(replay)
