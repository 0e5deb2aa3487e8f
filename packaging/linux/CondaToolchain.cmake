# For the environment that ./dev makes of environment.yml.
cmake_path(SET environment NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/environment)
file(GLOB compiler ${environment}/bin/*-conda-linux-gnu-g++)
set(CMAKE_CXX_COMPILER ${compiler})
set(CMAKE_PREFIX_PATH ${environment})
set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${environment}/lib -Wl,--as-needed -Wl,--disable-new-dtags")
# As an RPATH, so that the LD_LIBRARY_PATH of a cluster's modules cannot replace the bundled libraries.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib")
