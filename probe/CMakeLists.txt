find_package(pugixml REQUIRED)

vkvet_library(vkvet_probe vkvet_kernels vkvet_protocol vkvet_cases vkvet_restrictions Threads::Threads)
target_link_libraries(vkvet_probe PRIVATE pugixml::pugixml)

add_subdirectory(capture)
