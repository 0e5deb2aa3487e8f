#include "tests/fuzz/fuzz_checks.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size)
{
    traceloom::fuzz::checkRemoteReplies({reinterpret_cast<const char*>(data), size});
    return 0;
}
