#pragma once

#include "widgets/details/details_page.h"

namespace traceloom {

// Who waited for whom at a slice's collective, and what the late rank did meanwhile.
void addCollective(Page& page, const Job& job, SliceRef ref, const SliceStory& story);

} // namespace traceloom
