# Untested: see docs/development.md.

# A window program has no console. Shells prefer a .com to an .exe of the same name, so that one is for them.
add_executable(traceloom-console ${PROJECT_SOURCE_DIR}/app/main.cpp)
traceloom_target(traceloom-console)
target_link_libraries(traceloom-console PRIVATE traceloom_app)
set_target_properties(traceloom-console PROPERTIES OUTPUT_NAME traceloom SUFFIX .com PDB_NAME traceloom-console)
set_target_properties(traceloom PROPERTIES WIN32_EXECUTABLE ON)
enable_language(RC)
add_library(traceloom_icon OBJECT windows/traceloom.rc)
foreach(program traceloom traceloom-console)
    target_sources(${program} PRIVATE $<TARGET_OBJECTS:traceloom_icon> windows/traceloom.manifest)
endforeach()
install(TARGETS traceloom-console)

# vcpkg puts the libraries that the program needs beside it.
install(DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ DESTINATION ${CMAKE_INSTALL_BINDIR} FILES_MATCHING PATTERN *.dll)
install(DIRECTORY ${VCPKG_INSTALLED_DIR}/${VCPKG_TARGET_TRIPLET}/share/ DESTINATION share/doc/traceloom/licences
    FILES_MATCHING PATTERN copyright)
include(InstallRequiredSystemLibraries)
traceloom_deploy_qt("${CMAKE_INSTALL_BINDIR}/traceloom.exe")
install(FILES $<TARGET_FILE:Qt6::QOffscreenIntegrationPlugin> DESTINATION plugins/platforms)

set(CPACK_GENERATOR NSIS)
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_PACKAGE_INSTALL_DIRECTORY Traceloom)
set(CPACK_PACKAGE_EXECUTABLES traceloom Traceloom)
set(CPACK_NSIS_MUI_ICON ${CMAKE_CURRENT_SOURCE_DIR}/icons/traceloom.ico)
set(CPACK_NSIS_INSTALLED_ICON_NAME [[bin\traceloom.exe]])
set(CPACK_NSIS_ENABLE_UNINSTALL_BEFORE_INSTALL ON)
set(CPACK_NSIS_MANIFEST_DPI_AWARE ON)
set(CPACK_NSIS_MODIFY_PATH ON)
set(CPACK_NSIS_EXTRA_INSTALL_COMMANDS [[
    WriteRegStr SHCTX "Software\Classes\.traceloom" "" "Traceloom.View"
    WriteRegStr SHCTX "Software\Classes\.traceloom-index" "" "Traceloom.View"
    WriteRegStr SHCTX "Software\Classes\Traceloom.View" "" "Traceloom view"
    WriteRegStr SHCTX "Software\Classes\Traceloom.View\DefaultIcon" "" "$INSTDIR\bin\traceloom.exe,0"
    WriteRegStr SHCTX "Software\Classes\Traceloom.View\shell\open\command" "" '"$INSTDIR\bin\traceloom.exe" "%1"'
    WriteRegStr SHCTX "Software\Classes\Applications\traceloom.exe\shell\open\command" "" '"$INSTDIR\bin\traceloom.exe" "%1"'
    WriteRegStr SHCTX "Software\Classes\Applications\traceloom.exe\SupportedTypes" ".json" ""
    WriteRegStr SHCTX "Software\Classes\Applications\traceloom.exe\SupportedTypes" ".gz" ""
    WriteRegStr SHCTX "Software\Classes\Directory\shell\Traceloom" "" "Open with Traceloom"
    WriteRegStr SHCTX "Software\Classes\Directory\shell\Traceloom\command" "" '"$INSTDIR\bin\traceloom.exe" "%1"'
]])
set(CPACK_NSIS_EXTRA_UNINSTALL_COMMANDS [[
    DeleteRegKey SHCTX "Software\Classes\.traceloom"
    DeleteRegKey SHCTX "Software\Classes\.traceloom-index"
    DeleteRegKey SHCTX "Software\Classes\Traceloom.View"
    DeleteRegKey SHCTX "Software\Classes\Applications\traceloom.exe"
    DeleteRegKey SHCTX "Software\Classes\Directory\shell\Traceloom"
]])
