# Where the program and its data are installed. It finds the data from its own place, in the build tree too.
if(APPLE)
    set(TRACELOOM_DATA_FOLDER traceloom.app/Contents/Resources)
    set(TRACELOOM_DATA_FROM_PROGRAM ../Resources)
    set(TRACELOOM_BUILD_DATA_FOLDERS
        ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${TRACELOOM_DATA_FOLDER} ${PROJECT_BINARY_DIR}/Resources)
else()
    set(TRACELOOM_DATA_FOLDER ${CMAKE_INSTALL_DATADIR}/traceloom)
    file(RELATIVE_PATH TRACELOOM_DATA_FROM_PROGRAM ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/traceloom)
    set(TRACELOOM_BUILD_DATA_FOLDERS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${TRACELOOM_DATA_FROM_PROGRAM})
endif()

# Puts the files under `base` that match the patterns into a subfolder of the data.
function(traceloom_data subfolder base)
    list(TRANSFORM ARGN PREPEND ${base}/)
    file(GLOB files CONFIGURE_DEPENDS RELATIVE ${base} ${ARGN})
    foreach(file ${files})
        cmake_path(GET file PARENT_PATH folder)
        cmake_path(SET destination NORMALIZE ${TRACELOOM_DATA_FOLDER}/${subfolder}/${folder})
        install(FILES ${base}/${file} DESTINATION ${destination})
        foreach(data ${TRACELOOM_BUILD_DATA_FOLDERS})
            configure_file(${base}/${file} ${data}/${subfolder}/${file} COPYONLY)
        endforeach()
    endforeach()
endfunction()

# Has the installation copy Qt's libraries and plugins beside the program, on Windows and macOS.
function(traceloom_deploy_qt executable)
    qt_generate_deploy_script(TARGET traceloom OUTPUT_SCRIPT script CONTENT
        "qt_deploy_runtime_dependencies(EXECUTABLE \"${executable}\" GENERATE_QT_CONF NO_TRANSLATIONS)")
    install(SCRIPT ${script})
endfunction()
