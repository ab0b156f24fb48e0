find_program(GLSLC glslc REQUIRED)

# vkvet_shaders(TARGET FILES...): compiles each shader in all its forms, and embeds them as embedded_shaders().
#
# A shader lists its forms itself. With the lines "//! A: f16 f32" and "//! B: f32", matmul/portable/tiles.comp yields
# "matmul/portable/tiles.f16.f32" and "matmul/portable/tiles.f32.f32", the first with A defined as f16, and A_f16 defined.
# The value BLOCKS stands for every format that has a decoder in matmul/blocks/formats/.
function(vkvet_shaders target)
  file(GLOB block_formats CONFIGURE_DEPENDS matmul/blocks/formats/*.glsl)
  list(TRANSFORM block_formats REPLACE "^.*/(.+)[.]glsl$" "\\1")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/spirv)
  foreach(source IN LISTS ARGN)
    file(RELATIVE_PATH name ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    cmake_path(REMOVE_EXTENSION name)
    set(forms ${name})
    file(STRINGS ${source} axes REGEX "^//! ")
    file(STRINGS ${source} needs_spirv_1_6 REGEX "^#extension GL_NV_cooperative_matrix2")
    set(vulkan 1.2)
    if(needs_spirv_1_6)
      set(vulkan 1.3)
    endif()
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    foreach(axis IN LISTS axes)
      string(REPLACE BLOCKS "${block_formats}" axis "${axis}")
      string(REGEX MATCHALL "[A-Za-z0-9_]+" values "${axis}")
      list(POP_FRONT values macro)
      set(longer)
      foreach(form IN LISTS forms)
        foreach(value IN LISTS values)
          list(APPEND longer ${form}.${value})
          set(defines_${form}.${value} ${defines_${form}} -D${macro}=${value} -D${macro}_${value})
        endforeach()
      endforeach()
      set(forms ${longer})
    endforeach()
    foreach(form IN LISTS forms)
      set(output ${folder}/${form})
      cmake_path(GET output PARENT_PATH parent)
      file(MAKE_DIRECTORY ${parent})
      add_custom_command(
        OUTPUT ${output}
        COMMAND ${GLSLC} --target-env=vulkan${vulkan} -Werror -I${CMAKE_CURRENT_SOURCE_DIR} ${defines_${form}}
                -MD -MF ${output}.d -o ${output} ${source}
        DEPENDS ${source}
        DEPFILE ${output}.d
        COMMENT "Compiling shader ${form}")
      list(APPEND outputs ${output})
    endforeach()
  endforeach()
  vkvet_embed(${target} embedded_shaders ${folder} ${outputs})
endfunction()
