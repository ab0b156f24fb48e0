# Runs at install time. Copies every shared library that the program needs, bar the C library's own, into a folder that
# only vkvet's files search. The worker, which loads drivers, does not search it.
set(prefix $ENV{DESTDIR}${CMAKE_INSTALL_PREFIX})
set(runtime ${prefix}/lib/vkvet/runtime)

if(NOT PATCHELF)
  message(FATAL_ERROR "Bundling the libraries needs patchelf. Install it, or configure with -DVKVET_BUNDLE=OFF.")
endif()

function(patch file)
  execute_process(COMMAND ${PATCHELF} ${ARGN} ${file} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

execute_process(COMMAND ldd ${built} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^ \t\n]+ => /[^\n]+ [(]" libraries "${listing}")
list(FILTER libraries EXCLUDE REGEX "^(/.*|lib(c|m|dl|rt|pthread|vkvet)[.]so)")
file(MAKE_DIRECTORY ${runtime})
foreach(library IN LISTS libraries)
  string(REGEX MATCH "^([^ ]+) => (.+) [(]" library ${library})
  set(copy ${runtime}/${CMAKE_MATCH_1})
  file(COPY_FILE ${CMAKE_MATCH_2} ${copy})
  patch(${copy} --set-rpath $ORIGIN)
  # conda-forge's SQLiteCpp names SQLite by its absolute path.
  execute_process(COMMAND ${PATCHELF} --print-needed ${copy} OUTPUT_VARIABLE needed)
  if(needed MATCHES "/[^\n]*/libsqlite3[.]so")
    patch(${copy} --replace-needed ${CMAKE_MATCH_0} libsqlite3.so.0)
  endif()
endforeach()

# These also drop the path that a conda compiler adds to everything it links.
patch(${prefix}/bin/vkvet --set-rpath $ORIGIN/../lib/vkvet/runtime:$ORIGIN/../lib)
patch(${prefix}/bin/vkvet-worker --set-rpath $ORIGIN/../lib/vkvet)
patch(${prefix}/bin/vkvet-replay --set-rpath $ORIGIN/../lib/vkvet)
patch(${prefix}/lib/libVkLayer_vkvet_capture.so --set-rpath $ORIGIN/vkvet/runtime)
patch(${prefix}/lib/libvkvet.so --set-rpath $ORIGIN/vkvet/runtime)
patch(${prefix}/lib/libVkLayer_vkvet_policy.so --set-rpath $ORIGIN/vkvet/runtime)
