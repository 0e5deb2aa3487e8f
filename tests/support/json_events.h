#pragma once

#include "core/formats/importer.h"

namespace traceloom::test {

struct JsonEvents {
    std::string text;        // every field of every event, the metadata and the diagnostics
    std::size_t count = 0;   // of events
    std::size_t repeats = 0; // those that the shortcut read
};

// What the JSON reader makes of the bytes. No `idKeys` means that every integer among the args is an id.
JsonEvents readJsonEvents(std::string_view bytes, const ImportLimits& limits, std::span<const std::string> idKeys = {});

} // namespace traceloom::test
