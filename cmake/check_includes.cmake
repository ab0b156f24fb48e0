# A script for dependencies.cmake: fails if one of `files` includes a header of ours that does not match `allowed`.
foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include \"[a-z]+/")
  list(FILTER includes EXCLUDE REGEX "^#include \"(${allowed})[/.]")
  if(includes)
    message(FATAL_ERROR "${file} may use only ${allowed}, but has: ${includes}")
  endif()
endforeach()
file(WRITE ${stamp} "")
