#pragma once

#include "core/explorer/sql/query.h"
#include "core/explorer/sql/slice_list.h"

// Both ends of the tasks Query and SliceList. The first of each gives nothing if the work is to be done here.
namespace traceloom {

std::shared_ptr<const QueryResult> queryOnHost(const std::string& sql, const QueryInputs& inputs,
                                               const Execution& execution);
void serveQuery(Decoder& arguments, QueryInputs inputs, const Execution& execution, Encoder& result);

std::optional<SliceList> slicesOnHost(const SliceListing& listing, const QueryInputs& inputs,
                                      const Execution& execution);
void serveSliceList(Decoder& arguments, const QueryInputs& inputs, const Execution& execution, Encoder& result);

} // namespace traceloom
