# Most of a test's compile time goes to Qt's templates, so tests are always batched.
if(NOT TRACELOOM_BATCH_SIZE)
    set(TRACELOOM_BATCH_SIZE 4)
endif()

traceloom_sources(sources support)
if(WIN32) # it hands Chromium two descriptors after fork()
    list(FILTER sources EXCLUDE REGEX "/browser\\.(cpp|h)$")
endif()
add_library(traceloom_test_support STATIC fuzz/fuzz_checks.cpp fuzz/remote_checks.cpp ${sources})
traceloom_target(traceloom_test_support)
target_link_libraries(traceloom_test_support PUBLIC traceloom_core Qt6::Test PRIVATE isal::isal SQLite::SQLite3)
target_compile_definitions(traceloom_test_support PUBLIC TRACELOOM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Linked only by the fuzz preset; the others still compile and lint them.
foreach(fuzzer json shortcut source binary remote)
    add_library(${fuzzer}-fuzzer-main OBJECT fuzz/${fuzzer}_fuzzer.cpp)
    traceloom_target(${fuzzer}-fuzzer-main)
    if(TRACELOOM_BUILD_FUZZERS)
        add_executable(${fuzzer}-fuzzer)
        target_link_libraries(${fuzzer}-fuzzer PRIVATE ${fuzzer}-fuzzer-main traceloom_test_support -fsanitize=fuzzer)
    endif()
endforeach()

# Few executables keep linking quick. Each NAME_test.cpp is still a test of its own to CTest.
function(traceloom_tests target)
    traceloom_target(${target})
    set_target_properties(${target} PROPERTIES AUTOMOC ON)
    target_link_libraries(${target} PRIVATE traceloom_test_support)
    target_precompile_headers(${target} PRIVATE ${TRACELOOM_STANDARD_HEADERS} <random> <QTest> ${ARGN})
    if(NOT MSVC)
        # The code under test is optimised; optimising the tests would only cost build time.
        target_compile_options(${target} PRIVATE -O0)
    endif()
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
    foreach(source ${sources})
        get_filename_component(name ${source} NAME_WE)
        add_test(NAME ${name} COMMAND ${target} ${name})
        set_tests_properties(${name} PROPERTIES LABELS ${target})
    endforeach()
endfunction()

traceloom_sources(sources core)
add_executable(core-tests ${sources})
traceloom_tests(core-tests <boost/container/flat_map.hpp>)
target_link_libraries(core-tests PRIVATE zstd::zstd LibArchive::LibArchive SQLite::SQLite3)

foreach(name batches_test code_version_test isal_test)
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${name}
        -P ${CMAKE_CURRENT_SOURCE_DIR}/cmake/${name}.cmake)
endforeach()

if(NOT TRACELOOM_BUILD_GUI)
    return()
endif()

traceloom_sources(sources app widgets)
if(NOT LINUX) # they start sshd, and look for its processes in /proc
    list(FILTER sources EXCLUDE REGEX "/ssh_[a-z]+\\.(cpp|h)$")
endif()
if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/browser_test\\.cpp$")
endif()
add_executable(gui-tests ${sources})
traceloom_tests(gui-tests ${TRACELOOM_QT_HEADERS})
target_link_libraries(gui-tests PRIVATE traceloom_app)
target_compile_definitions(gui-tests PRIVATE TRACELOOM_PROGRAM="$<TARGET_FILE:traceloom>")
add_dependencies(gui-tests traceloom)

# The benchmarks ask the system for its accounts in the way of Linux.
traceloom_sources(sources benchmarks)
add_executable(traceloom-bench ${sources})
traceloom_target(traceloom-bench)
if(NOT LINUX)
    set_target_properties(traceloom-bench PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
target_link_libraries(traceloom-bench PRIVATE traceloom_app traceloom_test_support simdjson::simdjson isal::isal
    SQLite::SQLite3)

add_executable(traceloom-pictures pictures/main.cpp app/window_driver.cpp)
traceloom_target(traceloom-pictures)
set_target_properties(traceloom-pictures PROPERTIES EXCLUDE_FROM_ALL ON)
target_link_libraries(traceloom-pictures PRIVATE traceloom_app traceloom_test_support)

# What clang-tidy needs before it can read the sources.
set(moc_targets traceloom_widgets traceloom_app core-tests gui-tests)
list(TRANSFORM moc_targets APPEND _autogen)
add_custom_target(generated-sources)
add_dependencies(generated-sources ${moc_targets})
