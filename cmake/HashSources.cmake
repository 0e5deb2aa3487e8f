# Writes OUTPUT, a source file that defines codeVersion() as a hash of all under ROOT that decides what a trace is read
# as and what is computed of it: the core, and the data that it embeds.
file(GLOB_RECURSE code RELATIVE ${ROOT} ${ROOT}/core/*.cpp ${ROOT}/core/*.h ${ROOT}/core/*.json)
file(GLOB data RELATIVE ${ROOT} ${ROOT}/resources/*.json)
set(all)
foreach(file ${code} ${data})
    # Reading it as text drops carriage returns, so that a checkout on Windows has the same hash.
    file(READ ${ROOT}/${file} text)
    string(SHA256 hash "${text}")
    string(APPEND all "${file} ${hash}\n")
endforeach()
string(SHA256 hash "${all}")
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE ${OUTPUT} "#include \"core/storage/index/code_version.h\"

std::uint64_t traceloom::codeVersion()
{
    return 0x${hash};
}
")
