#pragma once

#include <cstdint>
#include <string_view>

// What must hold for any bytes at all. A violation throws std::logic_error.
// The fuzzers call these, and so does a test, on every input that once broke them.
namespace traceloom::fuzz {

// Events and diagnostics are the same with the shortcut and without. Alone it gets many times as many runs.
void checkJsonShortcut(std::string_view bytes);
// The slices depend on neither the shortcut nor the chunk size, and everything that is built on them runs.
void checkJsonReader(std::string_view bytes);
// The decoded bytes do not depend on how the reads are cut, and archives are read or refused.
void checkByteSources(std::string_view bytes);

// Perfetto and XPlane: something is read or something is said, and everything that is built on it runs.
void checkBinaryReaders(std::string_view bytes);

// The bytes choose some work on a remote job, and edits to one of the host's replies. Each reply is refused or
// harmless. Returns whether none was refused.
bool checkRemoteReplies(std::string_view bytes);

} // namespace traceloom::fuzz
