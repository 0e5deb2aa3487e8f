#include "widgets/details/operator_section.h"

namespace traceloom {
namespace {

constexpr std::size_t mostValuesListed = 24;
constexpr std::size_t mostUsersListed = 6;

QString operatorLinks(const Page& page, const Job& job, const OperatorStory& story, const std::vector<NodeId>& nodes,
                      bool linksNodes)
{
    QStringList links;
    for (const NodeId node : std::span(nodes).first(std::min(nodes.size(), mostUsersListed))) {
        const QString name = htmlText(story.file.trace->name(node), 60);
        const SliceId slice = story.file.links->sliceOf(node);
        links << (linksNodes ? page.link(QUrl(QString("node:%1").arg(node)), name)
                  : slice != noSlice && slice < job.findRank(*story.file.rank)->data->size()
                      ? page.link(*job.findRank(*story.file.rank), slice)
                      : name);
    }
    return links.join(", ") +
           (nodes.size() > mostUsersListed ? words(" and %1 more").arg(nodes.size() - mostUsersListed) : QString());
}

} // namespace

OperatorStory operatorStory(const ExecutionFile& file, NodeId node)
{
    return {file, node, file.trace->dataFlowOf(node)};
}

QString valueSummary(const ExecutionTrace& trace, const OperatorValue& value)
{
    const QString type = printableText(trace.strings[value.type]);
    if (value.shape == 0)
        return type == "None" ? type : printableText(trace.strings[value.value]);
    const bool isOneTensor = type.startsWith("Tensor(") && type.endsWith(')');
    return (isOneTensor ? type.sliced(7).chopped(1) : words("tensors")) + ' ' +
           printableText(trace.strings[value.shape].substr(0, 300));
}

void addOperatorSection(Page& page, const Job& job, const OperatorStory& story, bool linksNodes)
{
    const ExecutionTrace& trace = *story.file.trace;
    const OperatorNode& node = trace.nodes[story.node];
    if (!linksNodes)
        page.heading(words("%1 in the execution trace").arg(htmlText(trace.name(story.node), 60)));
    page.note(node.schema != 0 ? htmlText(trace.strings[node.schema], 600) : words("It has no schema."));
    for (std::size_t i = 0; i < story.flow.size(); ++i) {
        const bool isInput = i < node.inputCount;
        const std::size_t position = isInput ? i : i - node.inputCount;
        if (position >= mostValuesListed)
            continue;
        const OperatorValue& value = trace.values[node.firstValue + i];
        QString html = valueSummary(trace, value).toHtmlEscaped();
        if (trace.strings[value.type] != "None")
            html += ' ' + page.muted(htmlText(trace.strings[value.shape != 0 ? value.value : value.type], 40));
        if (!story.flow[i].empty())
            html += "<br>" + page.muted(isInput ? words("made by") : words("used by")) + ' ' +
                    operatorLinks(page, job, story, story.flow[i], linksNodes);
        page.fact((isInput ? words("Input %1") : words("Output %1")).arg(position), html);
    }
    if (std::max(node.inputCount, node.outputCount) > mostValuesListed)
        page.note(words("Only the first %1 inputs and outputs are listed.").arg(mostValuesListed));
}

} // namespace traceloom
