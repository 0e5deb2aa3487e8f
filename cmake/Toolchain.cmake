set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_AUTOGEN_ORIGIN_DEPENDS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT MSVC)
    # -O3 compiles slower and loads traces no faster.
    string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
endif()

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # ccache passes over files that use a precompiled header unless it is told to trust these.
    set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_DEPEND=1
        CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE_PROGRAM})
endif()

# Settings that every target of ours shares.
function(traceloom_target target)
    target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
    target_compile_definitions(${target} PRIVATE $<$<BOOL:${WIN32}>:NOMINMAX>)
    if(MSVC)
        # C5030 is for the attributes of GCC.
        target_compile_options(${target} PRIVATE /W3 /wd5030 /utf-8 /bigobj)
    else()
        target_compile_options(${target} PRIVATE
            -Wall -Wextra -Wpedantic -Wshadow -Wnon-virtual-dtor -Wno-missing-field-initializers)
    endif()
    if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
        # GCC 12 raises these falsely inside std::string, std::optional and std::variant.
        target_compile_options(${target} PRIVATE -Wno-restrict -Wno-maybe-uninitialized)
    elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
        # GCC 16 guesses at a virtual call, and then warns of the guesses that cannot hold.
        target_compile_options(${target} PRIVATE -Wno-array-bounds)
    endif()
    set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${TRACELOOM_WARNINGS_AS_ERRORS})
    # At the end of its folder, when it has all its sources.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL traceloom_batches ${target})")
endfunction()

set(TRACELOOM_STANDARD_HEADERS
    <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <span> <stop_token> <string>
    <unordered_map> <variant> <vector>)
set(TRACELOOM_QT_HEADERS
    <boost/container/flat_map.hpp> <QAction> <QApplication> <QBoxLayout> <QComboBox> <QLabel> <QLineEdit> <QMenu>
    <QMouseEvent> <QPainter> <QTimer> <QToolButton> <QWidget>)
