find_package(Threads REQUIRED)
find_package(TBB 2021 REQUIRED)
find_package(simdjson REQUIRED)
find_path(Boost_INCLUDE_DIR boost/container/flat_map.hpp REQUIRED)

find_package(LibArchive REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/PlainLibraries.cmake)
traceloom_find_isal()
traceloom_find_plain(zstd zstd.h zstd)

find_package(SQLite3 3.38 REQUIRED)
find_path(protozero_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

# Optional: without it, an OTF2 archive gets a message.
find_path(otf2_INCLUDE_DIR otf2/otf2.h)
if(otf2_INCLUDE_DIR)
    traceloom_find_plain(otf2 otf2/otf2.h otf2 open-trace-format2)
endif()

set(qt_modules Core)
if(TRACELOOM_BUILD_GUI)
    list(APPEND qt_modules Widgets Charts Svg Concurrent)
endif()
if(TRACELOOM_BUILD_TESTS)
    list(APPEND qt_modules Test)
endif()
find_package(Qt6 6.4 REQUIRED COMPONENTS ${qt_modules})
