# Debian wants these compressed, and with no time in the gzip header.
file(GLOB_RECURSE files ${CPACK_TEMPORARY_DIRECTORY}/*/traceloom.1 ${CPACK_TEMPORARY_DIRECTORY}/*/changelog)
execute_process(COMMAND gzip -9nf ${files} COMMAND_ERROR_IS_FATAL ANY)
