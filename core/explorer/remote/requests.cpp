#include "core/explorer/remote/requests.h"

namespace traceloom {

auto fieldsOf(MaybeConst<Scope> auto& it)
{
    return std::tie(it.ranks, it.steps, it.range, it.phase);
}

auto fieldsOf(MaybeConst<RemoteCall> auto& it)
{
    return std::tie(it.task, it.arguments, it.scope, it.settings, it.highlight.recipe, it.highlight.scope,
                    it.highlight.settings, it.ofJob.alignsClocks, it.ofJob.isOneRun, it.ofJob.layout, it.comparedSteps);
}

auto fieldsOf(MaybeConst<StampedRun> auto& it)
{
    return std::tie(it.address, it.stamp);
}

auto fieldsOf(MaybeConst<OpenRequest> auto& it)
{
    return std::tie(it.known, it.launcher, it.isLean);
}

auto fieldsOf(MaybeConst<SlicesRequest> auto& it)
{
    return std::tie(it.run, it.identity);
}

auto fieldsOf(MaybeConst<TaskRequest> auto& it)
{
    return std::tie(it.run, it.compared, it.call);
}

auto fieldsOf(MaybeConst<FolderRequest> auto& it)
{
    return std::tie(it.path);
}

auto fieldsOf(MaybeConst<ViewRequest> auto& it)
{
    return std::tie(it.path);
}

std::string encodeQuestion(const RemoteQuestion& question)
{
    return encoded(question);
}

RemoteQuestion decodeQuestion(Decoder& in)
{
    return in.take<RemoteQuestion>();
}

} // namespace traceloom
