# A script for dependencies.cmake: fails if one of `files` includes a header of ours that does not match `allowed`,
# or, outside base/os, a header of the operating system.
set(system_headers
    "(sys|arpa|net|netinet|linux)/.*" csignal
    "(dirent|dlfcn|fcntl|glob|grp|link|malloc|netdb|poll|pthread|pwd|sched|signal|spawn|strings|termios|unistd|windows)[.]h")
list(JOIN system_headers | system_headers)

foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include \"[a-z]+/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(${allowed})[/.]")
  if(includes)
    message(FATAL_ERROR "${file} may use only ${allowed}, but has: ${includes}")
  endif()
  file(STRINGS ${file} includes REGEX "^#include <(${system_headers})>")
  if(includes AND NOT file MATCHES "/base/os/")
    message(FATAL_ERROR "${file} must reach the operating system through base/os, but has: ${includes}")
  endif()
endforeach()
file(WRITE ${stamp} "")
