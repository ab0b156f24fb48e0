# This is linked into the layer too, so it may use only what the lookup library does.
target_sources(vkvet_restrictions PRIVATE needs.cpp)
