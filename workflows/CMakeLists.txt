vkvet_library(vkvet_workflows vkvet_probe vkvet_db vkvet_engines vkvet_client)

add_subdirectory(explain)
