# A library of its own, since the server answers the same question and links nothing that probes.
vkvet_library(vkvet_explain vkvet_db vkvet_engines vkvet_snapshot)
