# A conda package, for rattler-build.
package:
  name: vkvet
  version: 0.2.0

source:
  path: ..

build:
  number: 0
  script:
    - >-
      cmake -S . -B conda-build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=$PREFIX
      -DCMAKE_INSTALL_PREFIX=$PREFIX -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_LINKER_TYPE=LLD
      -DBUILD_TESTING=OFF -DVKVET_BUNDLE=OFF
    - cmake --build conda-build --parallel $CPU_COUNT --target vkvet-installable
    - cmake --install conda-build --strip
    # The compiler adds its own folder to the search path of all that it links.
    - patchelf --set-rpath '$ORIGIN/../lib' $PREFIX/bin/vkvet $PREFIX/lib/libvkvet.so $PREFIX/lib/libVkLayer_vkvet_policy.so $PREFIX/lib/libVkLayer_vkvet_capture.so
    - patchelf --set-rpath '$ORIGIN/../lib/vkvet' $PREFIX/bin/vkvet-worker $PREFIX/bin/vkvet-replay
    # The driver for a machine with no GPU.
    - ln -s ../vulkan/icd.d/lvp_icd.x86_64.json $PREFIX/share/vkvet/lavapipe.json
  dynamic_linking:
    # Relocation would put the environment's lib on the worker's and the loader's search path, before a driver's own.
    binary_relocation: false

requirements:
  build:
    - clangxx 22.*
    - libgcc-devel_linux-64 15.*
    - libstdcxx-devel_linux-64 15.*
    - sysroot_linux-64 2.28.*
    - cmake
    - lld 22.*
    - ninja
    - nodejs
    - patchelf
    - shaderc
  host:
    - cli11
    - cpp-httplib 0.43.*
    - glslang >=16.6
    - indicators
    - inja
    - libsqlite >=3.51.3
    - libvulkan-headers >=1.4.341
    - libvulkan-loader >=1.4.341
    - nlohmann_json >=3.12
    - openssl
    - pcre2
    - pugixml
    - simdjson
    - simdutf
    - spdlog
    - spirv-tools >=2026.4
    - sqlitecpp
    - tomlplusplus
    - xxhash
    - zstd
  run:
    - __glibc >=2.28
    - libstdcxx >=15
    - mesa-lavapipe
    - ${{ pin_compatible('simdutf', upper_bound='x.x') }}
    - ${{ pin_compatible('sqlitecpp', upper_bound='x.x') }}

tests:
  - script:
      - VKVET_HOME=$PWD/home vkvet probe --case canary

about:
  license: MIT
  license_file: LICENSE
  summary: Measures what works on each Vulkan device and driver build, and tells runtimes which kernels to use
