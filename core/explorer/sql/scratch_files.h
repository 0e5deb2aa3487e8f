#pragma once

#include <sqlite3.h>

#include <map>
#include <stop_token>
#include <string>

namespace traceloom {

// SQLite sorts what outgrows its cache in temporary files. This is its file system with a limit on their size, so that
// an endless query cannot fill the disk. It must outlive the connection that names it.
class ScratchFiles {
public:
    ScratchFiles(std::uint64_t mostBytes, std::stop_token stop);
    ScratchFiles(const ScratchFiles&) = delete;
    ScratchFiles& operator=(const ScratchFiles&) = delete;
    ~ScratchFiles();

    const char* name() const { return m_name.c_str(); }
    std::uint64_t mostBytes() const { return m_mostBytes; }
    bool isOverLimit() const { return m_isOverLimit; }

private:
    struct FileSystem : sqlite3_vfs {
        ScratchFiles* owner;
    };
    struct Methods : sqlite3_io_methods {
        ScratchFiles* owner;
        const sqlite3_io_methods* plain;
    };

    static int open(sqlite3_vfs* system, const char* path, sqlite3_file* file, int flags, int* givenFlags);
    static int write(sqlite3_file* file, const void* bytes, int count, sqlite3_int64 offset);

    std::string m_name;
    std::uint64_t m_mostBytes;
    std::stop_token m_stop;
    bool m_isOverLimit = false;
    sqlite3_vfs* m_plain;
    FileSystem m_system;
    std::map<const sqlite3_io_methods*, Methods> m_methods;
};

} // namespace traceloom
