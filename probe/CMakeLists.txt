vkvet_library(vkvet_probe vkvet_protocol Threads::Threads)
