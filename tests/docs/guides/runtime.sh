# shellcheck shell=bash
# The library is installed as a user has it. tests/docs/CMakeLists.txt names the tools.

export PREFIX=$PWD/../installed PKG_CONFIG_PATH
"$CMAKE_COMMAND" --install "${build:?}" --component lookup --prefix "$PREFIX" >/dev/null
PKG_CONFIG_PATH=$PREFIX/lib/pkgconfig:$TOOLCHAIN/lib/pkgconfig
stand_in cc <<<"exec $C_COMPILER \"\$@\" -Wl,-rpath,$TOOLCHAIN/lib"
stand_in glslc <<<"exec $GLSLC \"\$@\""

export SMALL_SUITE='--case canary --case matrices@f16_f32_8x8x8'
use_driver '{"faults": [{"at": "vkCreateComputePipelines", "capability": 6022, "do": "segfault"}]}'
expect 'vkvet probe' 0
expect 'vkvet policy' 0 'Verdict' 'deny         measured'

expect 'cp ' 0
expect 'for shader' 0
expect 'vkvet probe' 0 'shader/row_sums/length=4/rows=4096/' '4096 of 4096 values agree'
expect 'cc ' 0
expect './own_kernels' 0 '4096 rows of     4: portable (allow)' '(unknown)'

expect 'sed ' 0
expect 'glslc ' 0
expect 'vkvet ci' 1 'New failures: 5' 'shader_fault: race' 'workgroup_per_row.comp:26'
cp "${root:?}/tests/reference/devices/rx7900.json" .
expect 'vkvet check' 1 'RADV NAVI31' 'shader_fault: row_sums' 'No driver ran'
