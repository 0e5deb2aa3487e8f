# A layer is a folder that includes only itself and the layers listed before it. The build checks that.

# Sets `variable` to the sources in some folders of the current one.
function(traceloom_sources variable)
    list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE sources)
    list(TRANSFORM ARGN APPEND /*.h OUTPUT_VARIABLE headers)
    file(GLOB_RECURSE found CONFIGURE_DEPENDS ${sources} ${headers})
    set(${variable} ${found} PARENT_SCOPE)
endfunction()

# Adds these folders of the current one to the order. `target` is built only once their includes keep to it.
function(traceloom_layers target)
    cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME top)
    set(stamps)
    foreach(folder ${ARGN})
        set_property(GLOBAL APPEND PROPERTY TRACELOOM_LAYERS ${top}/${folder})
        get_property(allowed GLOBAL PROPERTY TRACELOOM_LAYERS)
        list(JOIN allowed | allowed)
        traceloom_sources(files ${folder})
        set(stamp ${CMAKE_CURRENT_BINARY_DIR}/${folder}.checked)
        add_custom_command(OUTPUT ${stamp}
            COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/${folder} -DALLOWED=${allowed}
                -DSTAMP=${stamp} -P ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake
            DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/CheckLayer.cmake
            COMMENT "Checking the includes of ${top}/${folder}"
            VERBATIM)
        target_sources(${target} PRIVATE ${files})
        list(APPEND stamps ${stamp})
    endforeach()
    # As sources of `target`, the checks would have it wait until the libraries below it are linked.
    add_custom_target(${target}_layers DEPENDS ${stamps})
    add_dependencies(${target} ${target}_layers)
endfunction()
