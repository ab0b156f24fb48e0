vkvet_library(vkvet_workflows vkvet_probe vkvet_db vkvet_engines vkvet_client vkvet_capture vkvet_masking vkvet_reference)

set(replay ${PROJECT_SOURCE_DIR}/compute/replay)
file(GLOB replay_files CONFIGURE_DEPENDS ${replay}/*.c ${replay}/*.h)
vkvet_embed(vkvet_workflows replay_sources ${replay} ${replay_files})

add_subdirectory(explain)
