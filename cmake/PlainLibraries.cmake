# For libraries that come without a CMake package on some systems.

# Makes the target `name::name` of a header, and of the first library found under the names that follow.
function(traceloom_find_plain name header)
    find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
    find_library(${name}_LIBRARY NAMES ${ARGN} REQUIRED)
    add_library(${name}::${name} UNKNOWN IMPORTED)
    set_target_properties(${name}::${name} PROPERTIES
        IMPORTED_LOCATION ${${name}_LIBRARY}
        INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
endfunction()

function(traceloom_find_isal)
    # For MSVC, vcpkg calls the headers' folder isal and not isa-l. The sources get a copy under the usual name.
    find_path(isal_HEADERS igzip_lib.h PATH_SUFFIXES isa-l isal REQUIRED)
    if(NOT isal_HEADERS MATCHES "/isa-l/?$")
        set(isal_INCLUDE_DIR ${PROJECT_BINARY_DIR}/generated/isal)
        file(COPY ${isal_HEADERS}/ DESTINATION ${isal_INCLUDE_DIR}/isa-l FILES_MATCHING PATTERN *.h)
    endif()
    set(names isal isa-l isa-l_static)
    if(APPLE) # so that the bundle needs nothing of Homebrew's
        list(PREPEND names libisal.a)
    endif()
    traceloom_find_plain(isal isa-l/igzip_lib.h ${names})
endfunction()
