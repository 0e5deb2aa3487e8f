#pragma once

#include "core/model/rank.h"

namespace traceloom {

// A type or an arg set of one rank, with its texts among those of another.

inline SliceType adoptedType(const Rank& from, SliceType type, StringPool& strings)
{
    for (StringId* text : {&type.name, &type.frame, &type.category, &type.spelling, &type.classReason, &type.module})
        *text = strings.intern(from.strings[*text]);
    return type;
}

inline std::vector<Arg> adoptedArgs(const Rank& from, ArgSetId id, StringPool& strings)
{
    std::vector<Arg> set(from.argStore.set(id).begin(), from.argStore.set(id).end());
    for (Arg& arg : set)
        arg = {strings.intern(from.strings[arg.key]), strings.intern(from.strings[arg.text]), arg.isId, arg.isString};
    return set;
}

} // namespace traceloom
