# Before 3.51.3, two connections that write or checkpoint at once can corrupt a database in WAL mode.
find_package(SQLite3 3.51.3 REQUIRED)
# SQLiteCpp's package links SQLite by a name that newer CMakes warn about.
set_property(TARGET SQLite::SQLite3 PROPERTY DEPRECATION)
find_package(SQLiteCpp REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(zstd REQUIRED)

vkvet_library(vkvet_db vkvet_import vkvet_quirks vkvet_snapshot)
target_link_libraries(vkvet_db PRIVATE SQLiteCpp OpenSSL::Crypto zstd::libzstd)

file(GLOB migrations CONFIGURE_DEPENDS store/migrations/*.sql)
vkvet_embed(vkvet_db migrations ${CMAKE_CURRENT_SOURCE_DIR}/store/migrations ${migrations})
