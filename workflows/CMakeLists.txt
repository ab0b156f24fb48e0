vkvet_library(vkvet_workflows vkvet_probe vkvet_db vkvet_engines vkvet_client vkvet_capture vkvet_reference)

set(replay ${PROJECT_SOURCE_DIR}/compute/replay)
vkvet_embed(vkvet_workflows replay_source ${replay} ${replay}/replay.c)

add_subdirectory(explain)
