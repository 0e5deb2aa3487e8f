find_package(Threads REQUIRED)
find_package(simdjson REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)

find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h REQUIRED)
find_library(ISAL_LIBRARY NAMES isal isa-l REQUIRED)
add_library(isal::isal UNKNOWN IMPORTED)
set_target_properties(isal::isal PROPERTIES
    IMPORTED_LOCATION ${ISAL_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${ISAL_INCLUDE_DIR})

set(qt_modules Core)
if(TRACELOOM_BUILD_GUI)
    list(APPEND qt_modules Widgets Charts Svg Concurrent)
endif()
if(TRACELOOM_BUILD_TESTS)
    list(APPEND qt_modules Test)
endif()
find_package(Qt6 6.4 REQUIRED COMPONENTS ${qt_modules})
