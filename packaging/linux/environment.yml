# The toolchain and the libraries of the self-contained archive. The sysroot decides the oldest glibc that it runs on.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64
  - sysroot_linux-64=2.28
  - qt6-main
  - qt6-charts
  - simdjson>=4
  - tbb-devel
  - isa-l
  - zstd
  - libarchive
  - libsqlite
  - libboost-headers
  - libgl-devel
  - libegl-devel
  - libopengl-devel
