add_library(vkvet_protocol STATIC protocol.cpp)
target_link_libraries(vkvet_protocol PUBLIC vkvet_quirks)
