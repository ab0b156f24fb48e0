add_subdirectory(registry)
add_custom_command(OUTPUT enabler_table.cpp
                   COMMAND write-enabler-table ${VULKAN_REGISTRY} enabler_table.cpp
                   DEPENDS write-enabler-table ${VULKAN_REGISTRY})

vkvet_library(vkvet_cases vkvet_reference vkvet_masking)
target_sources(vkvet_cases PRIVATE enabler_table.cpp)
