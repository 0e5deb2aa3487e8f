#include "core/structure/calls/message_flow.h"

#include "core/structure/steps/rank_digest.h"

#include <map>

namespace traceloom {

bool messagesFlowInTurn(const Job& job)
{
    struct Firsts {
        Nanos sending = maxTime;
        Nanos received = maxTime;
    };
    std::int64_t stepCount = 0;
    std::int64_t receivingFirst = 0;
    for (const JobRank& rank : job.ranks) {
        std::map<StepId, Firsts> ofStep;
        for (const Call& call : rank.digest->calls.calls) {
            if (call.kind == CallKind::Send)
                ofStep[call.step].sending = std::min(ofStep[call.step].sending, call.range.start + call.lead);
            else if (call.kind == CallKind::Receive)
                ofStep[call.step].received = std::min(ofStep[call.step].received, call.range.end);
        }
        stepCount += std::ssize(ofStep);
        for (const auto& [step, firsts] : ofStep)
            receivingFirst += firsts.received <= firsts.sending ? 1 : 0;
    }
    // Of a whole pipeline it is at least half. Steps that the recording cuts may begin with either.
    return receivingFirst * 4 >= stepCount;
}

} // namespace traceloom
