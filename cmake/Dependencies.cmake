find_package(Threads REQUIRED)
find_package(TBB 2021 REQUIRED)
find_package(simdjson REQUIRED)
find_path(Boost_INCLUDE_DIR boost/container/flat_map.hpp REQUIRED)

find_package(LibArchive REQUIRED)

# For libraries that come without a CMake package on some systems.
function(traceloom_find_plain name header)
    find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
    find_library(${name}_LIBRARY NAMES ${name} ${ARGN} REQUIRED)
    add_library(${name}::${name} UNKNOWN IMPORTED)
    set_target_properties(${name}::${name} PROPERTIES
        IMPORTED_LOCATION ${${name}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()
traceloom_find_plain(isal isa-l/igzip_lib.h isa-l)
traceloom_find_plain(zstd zstd.h)

find_package(SQLite3 3.38 REQUIRED)
find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

# Optional: without it, an OTF2 archive gets a message.
find_path(otf2_INCLUDE_DIR otf2/otf2.h)
if(otf2_INCLUDE_DIR)
    traceloom_find_plain(otf2 otf2/otf2.h open-trace-format2)
endif()

set(qt_modules Core)
if(TRACELOOM_BUILD_GUI)
    list(APPEND qt_modules Widgets Charts Svg Concurrent)
endif()
if(TRACELOOM_BUILD_TESTS)
    list(APPEND qt_modules Test)
endif()
find_package(Qt6 6.4 REQUIRED COMPONENTS ${qt_modules})
