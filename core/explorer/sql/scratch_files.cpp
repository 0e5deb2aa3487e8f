#include "core/explorer/sql/scratch_files.h"

#include <atomic>

namespace traceloom {

ScratchFiles::ScratchFiles(std::uint64_t mostBytes, std::stop_token stop)
    : m_mostBytes(mostBytes), m_stop(std::move(stop)), m_plain(sqlite3_vfs_find(nullptr)), m_system{*m_plain, this}
{
    static std::atomic<std::uint64_t> count;
    m_name = "traceloom-" + std::to_string(++count);
    m_system.zName = m_name.c_str();
    m_system.xOpen = open;
    sqlite3_vfs_register(&m_system, 0);
}

ScratchFiles::~ScratchFiles()
{
    sqlite3_vfs_unregister(&m_system);
}

int ScratchFiles::open(sqlite3_vfs* system, const char* path, sqlite3_file* file, int flags, int* givenFlags)
{
    ScratchFiles& self = *static_cast<FileSystem*>(system)->owner;
    file->pMethods = nullptr;
    if ((flags & SQLITE_OPEN_DELETEONCLOSE) == 0)
        return SQLITE_CANTOPEN;
    const int status = self.m_plain->xOpen(self.m_plain, path, file, flags, givenFlags);
    if (status != SQLITE_OK)
        return status;
    Methods& methods = self.m_methods[file->pMethods] = {*file->pMethods, &self, file->pMethods};
    methods.iVersion = 1; // a later one would map the file into memory
    methods.xWrite = write;
    file->pMethods = &methods;
    return SQLITE_OK;
}

int ScratchFiles::write(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset)
{
    const Methods& methods = *static_cast<const Methods*>(file->pMethods);
    ScratchFiles& self = *methods.owner;
    // SQLite asks for no progress while it merges.
    if (self.m_stop.stop_requested())
        return SQLITE_INTERRUPT;
    self.m_isOverLimit |= std::uint64_t(offset + count) > self.m_mostBytes;
    return self.m_isOverLimit ? SQLITE_FULL : methods.plain->xWrite(file, bytes, count, offset);
}

} // namespace traceloom
