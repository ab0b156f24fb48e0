find_package(httplib REQUIRED COMPONENTS OpenSSL)
find_package(inja REQUIRED)
find_package(spdlog REQUIRED)

vkvet_library(vkvet_server vkvet_db vkvet_quirks)
# anl has the getaddrinfo_a() that httplib calls, before glibc 2.34.
target_link_libraries(vkvet_server PRIVATE httplib::httplib spdlog::spdlog anl)
file(GLOB pages CONFIGURE_DEPENDS pages/*.cpp)
target_sources(vkvet_server PRIVATE ${pages})
target_link_libraries(vkvet_server PRIVATE vkvet_web pantor::inja)
# The library's backlog of 5 makes a burst of clients wait for retransmissions.
set_source_files_properties(listener.cpp client.cpp PROPERTIES COMPILE_DEFINITIONS CPPHTTPLIB_LISTEN_BACKLOG=1024)
vkvet_embed(vkvet_server api_description ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/openapi.json)
