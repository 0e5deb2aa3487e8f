set(CPACK_PACKAGE_NAME Traceloom)
set(CPACK_PACKAGE_VENDOR "The Traceloom project")
set(CPACK_PACKAGE_CONTACT "The Traceloom project <traceloom@example.org>" CACHE STRING "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "desktop explorer for multi-rank profiler traces")
set(CPACK_PACKAGE_DESCRIPTION [[Open a folder with one trace per rank and see where the time goes, which rank
makes the others wait, and why. Tables, pictures and indexes of large jobs
need no display.]])
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

if(WIN32)
    include(windows/Package.cmake)
elseif(APPLE)
    include(macos/Package.cmake)
else()
    include(linux/Package.cmake)
endif()
include(CPack)
