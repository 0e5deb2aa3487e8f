#include "core/formats/importer.h"
#include "core/formats/otf2/otf2_events.h"

namespace traceloom {

namespace {

Confidence sniffOtf2(std::string_view firstBytes)
{
    return firstBytes.size() > 6 && firstBytes.front() == '\x03' && firstBytes.substr(2).starts_with("OTF2")
               ? Confidence::Certain
               : Confidence::No;
}

void readOtf2(InputWindow&, const ImportLimits&, [[maybe_unused]] ImportOutput& out)
{
#ifdef TRACELOOM_HAS_OTF2
    if (std::error_code error;
        !out.file().ends_with(".otf2") || !std::filesystem::is_regular_file(pathFromText(out.file()), error))
        throw ReadError("an OTF2 archive is read only as unpacked files, with an anchor named NAME.otf2");
    otf2::readArchive(out);
#else
    throw ReadError("it is an OTF2 archive, and this Traceloom was built without libotf2");
#endif
}

} // namespace

// An OTF2 archive, by its anchor file. The build may lack libotf2; then it says so.
Importer otf2Importer()
{
    return {.sniff = sniffOtf2, .read = readOtf2, .noun = "the anchor of an OTF2 archive", .endings = {".otf2"}};
}

} // namespace traceloom
