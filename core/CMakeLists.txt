# Each layer is a library that links the one before it, and so all before it.
set(below)
foreach(layer base model formats producers structure layout analysis storage explorer)
    add_library(traceloom_${layer} STATIC)
    traceloom_target(traceloom_${layer})
    traceloom_layers(traceloom_${layer} ${layer})
    target_link_libraries(traceloom_${layer} PUBLIC ${below})
    if(below)
        target_precompile_headers(traceloom_${layer} REUSE_FROM traceloom_base)
    endif()
    set(below traceloom_${layer})
endforeach()
add_library(traceloom_core ALIAS ${below})

target_precompile_headers(traceloom_base PRIVATE ${TRACELOOM_STANDARD_HEADERS} <boost/container/flat_map.hpp>)
target_include_directories(traceloom_base SYSTEM PUBLIC ${Boost_INCLUDE_DIR})
# All public, since a layer can use the precompiled header only if it has the same macros defined.
target_link_libraries(traceloom_base PUBLIC Threads::Threads simdjson::simdjson TBB::tbb)
target_include_directories(traceloom_formats SYSTEM PUBLIC ${protozero_INCLUDE_DIR})
target_link_libraries(traceloom_formats PRIVATE isal::isal zstd::zstd LibArchive::LibArchive SQLite::SQLite3)
target_link_libraries(traceloom_storage PRIVATE isal::isal zstd::zstd)
target_link_libraries(traceloom_explorer PRIVATE isal::isal zstd::zstd SQLite::SQLite3)

if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_DEBUG}" MATCHES "-fsanitize=thread")
    set_source_files_properties(base/parallel.cpp PROPERTIES
        COMPILE_OPTIONS "-fno-sanitize=thread;-DTRACELOOM_THREAD_SANITIZER" SKIP_PRECOMPILE_HEADERS ON)
endif()

if(TARGET otf2::otf2)
    target_link_libraries(traceloom_formats PUBLIC otf2::otf2)
    target_compile_definitions(traceloom_formats PUBLIC TRACELOOM_HAS_OTF2)
else()
    set_source_files_properties(formats/otf2/otf2_definitions.cpp formats/otf2/otf2_events.cpp
        formats/otf2/otf2_exchanges.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()

# The hash that keys stored summaries is alone in its file, so that a change to the core compiles only that besides.
set(code_version ${PROJECT_BINARY_DIR}/generated/code_version.cpp)
file(GLOB_RECURSE hashed CONFIGURE_DEPENDS *.cpp *.h *.json ${PROJECT_SOURCE_DIR}/resources/*.json)
add_custom_command(OUTPUT ${code_version}
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${code_version}
        -P ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake
    DEPENDS ${hashed} ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake
    COMMENT "Hashing the core's sources"
    VERBATIM)
add_library(traceloom_code_version STATIC ${code_version})
target_include_directories(traceloom_code_version PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(traceloom_storage PRIVATE traceloom_code_version)

# Makes a string literal of a file under resources.
function(traceloom_embed resource include)
    set(file ${PROJECT_SOURCE_DIR}/resources/${resource})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${include} CONTENT "R\"data(@text@)data\"" @ONLY)
endfunction()
traceloom_embed(built-in-rules.json built_in_rules.inc)
traceloom_embed(kernel-families.json kernel_families.inc)
traceloom_embed(operator-models.json operator_models.inc)
traceloom_embed(device-peaks.json device_peaks.inc)

# Lists the producers: each folder with a producer.json, and its addCode() if it has a producer.cpp.
file(GLOB definitions CONFIGURE_DEPENDS producers/*/producer.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${definitions})
foreach(definition ${definitions})
    cmake_path(GET definition PARENT_PATH folder)
    cmake_path(GET folder FILENAME name)
    file(READ ${definition} json)
    set(code nullptr)
    if(EXISTS ${folder}/producer.cpp)
        string(APPEND declarations "namespace ${name} { void addCode(Producer& producer); }\n")
        set(code ${name}::addCode)
    endif()
    string(APPEND entries "ProducerFolder{R\"data(${json})data\", ${code}},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/producers.inc
    CONTENT "@declarations@constexpr std::array producerFolders{\n@entries@};\n" @ONLY)
