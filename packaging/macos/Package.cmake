# Untested: see docs/development.md.

install(FILES icons/traceloom.icns DESTINATION ${TRACELOOM_DATA_FOLDER})
install(FILES $<TARGET_FILE:Qt6::QOffscreenIntegrationPlugin> DESTINATION traceloom.app/Contents/PlugIns/platforms)
install(DIRECTORY ${VCPKG_INSTALLED_DIR}/${VCPKG_TARGET_TRIPLET}/share/ DESTINATION ${TRACELOOM_DATA_FOLDER}/licences
    FILES_MATCHING PATTERN copyright)
# ISA-L is Homebrew's, which keeps the licence above the library's folder.
file(REAL_PATH ${isal_LIBRARY} isal)
cmake_path(SET isal_licence NORMALIZE ${isal}/../../LICENSE)
install(FILES ${isal_licence} DESTINATION ${TRACELOOM_DATA_FOLDER}/licences/isal RENAME copyright)
traceloom_deploy_qt(traceloom.app)
# Apple's own processors run nothing unsigned, and the steps above changed the bundle.
install(CODE [[execute_process(COMMAND codesign --force --deep --sign - "${QT_DEPLOY_PREFIX}/traceloom.app"
    COMMAND_ERROR_IS_FATAL ANY)]])

set(CPACK_GENERATOR DragNDrop)
set(CPACK_STRIP_FILES OFF)
set(CPACK_DMG_VOLUME_NAME Traceloom)
set(CPACK_PACKAGE_ICON ${CMAKE_CURRENT_SOURCE_DIR}/icons/traceloom.icns)
