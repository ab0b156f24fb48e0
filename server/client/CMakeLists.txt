vkvet_library(vkvet_client vkvet_quirks)
target_link_libraries(vkvet_client PRIVATE httplib::httplib)
set_source_files_properties(client.cpp PROPERTIES ${httplib_settings})
