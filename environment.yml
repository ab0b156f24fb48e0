# The toolchain and libraries that ./run installs into .env.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - clangxx=22.1.0
  - libstdcxx-devel_linux-64=15.3.0
  - libgcc-devel_linux-64=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.4
  - ninja=1.13.2
  - lld=22.1.0
  - patchelf=0.19.2
  - pkg-config=0.29.2
  - shaderc=2026.3
  - glslang=16.6.0  # For its copy of the SPIR-V header.
  - nodejs=26.10.0
  # Vulkan
  - libvulkan-headers=1.4.341.0
  - libvulkan-loader=1.4.341.0
  - vulkan-validation-layers=1.4.341.0
  - mesa-lavapipe=26.2.3
  # Libraries
  - cli11=2.7.2
  - cpp-httplib=0.43.2
  - indicators=2.3
  - inja=3.5.0
  - libsqlite=3.53.4=h0c1763c_0  # The build without ICU, which would load into every program under the layer.
  - nlohmann_json=3.12.0
  - openssl=3.6.5
  - pcre2=10.47
  - pugixml=1.15
  - reproc-cpp=14.2.8.post0
  - simdjson=4.6.11
  - simdutf=8.2.0
  - spdlog=1.17.0
  - spirv-tools=2026.4
  - sqlitecpp=3.3.3
  - tomlplusplus=3.3.0
  - xxhash=0.8.3
  - zstd=1.5.7
  # Tests, benchmarks and lint
  - actionlint=1.7.12
  - benchmark=1.9.5
  - clang-tools=22.1.0
  - gmock=1.17.0
  - gtest=1.17.0
  - rapidcheck=2023.4.13
  - shellcheck=0.11.0
