#pragma once

#include <string>

namespace traceloom {

struct CountedTime {
    double count = 0;
    double time = 0;
};

// The part of a change in time that comes from another number of calls, at the control's time for each.
inline double changeFromCount(CountedTime control, CountedTime test)
{
    return control.count > 0 ? (test.count - control.count) * control.time / control.count : test.time;
}

// What ran less often is not faster. So where the counts differ, the word is that of the cause which explains the
// change.
inline std::string changeWord(CountedTime control, CountedTime test)
{
    if (control.count == 0 || test.count == 0)
        return control.count == 0 ? "added" : "removed";
    const double change = test.time - control.time;
    const double fromCount = changeFromCount(control, test);
    if (fromCount != 0 && fromCount * change >= (change - fromCount) * change)
        return fromCount > 0 ? "more often" : "less often";
    return change > 0 ? "slower" : change < 0 ? "faster" : "same";
}

} // namespace traceloom
