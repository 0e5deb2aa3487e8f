#include "core/explorer/loading/remote_index.h"

#include "core/base/text.h"
#include "core/storage/index/index_folder.h"

namespace traceloom {
namespace {

std::vector<const LoadedFile*> ranksOfInput(const SentInput& input)
{
    std::vector<const LoadedFile*> ranks;
    for (const LoadedFile& file : input.entry.files) {
        if (file.summary)
            ranks.push_back(&file);
    }
    return ranks;
}

std::pair<std::shared_ptr<const Rank>, MemoryBudget::Reservation> fetchSlices(const LoadedFile& file,
                                                                              const std::stop_token& stop)
{
    try {
        return readDetail({.summary = file.summary, .source = file.source}, stop);
    } catch (const DetailMissing& missing) {
        throw IndexNotWritten("The slices of " + file.path + " could not be fetched. " + missing.what());
    }
}

void writeSlicesOf(const SentInput& input, const IndexFolder& index, const std::stop_token& stop)
{
    const std::vector<SlicesKey> keys = slicesKeysOf(input.entry, input.name);
    for (auto key = keys.begin(); const LoadedFile* file : ranksOfInput(input)) {
        const auto [rank, reservation] = fetchSlices(*file, stop);
        const SliceFileContent content(key->identity, *rank, *file->source->layOut(*rank, stop));
        writeIndexFile(index.path() / key++->fileName, [&](const ByteSink& sink) { content.writeTo(sink); });
    }
}

void writeJoinsOf(const RemoteLoader& loaded, const std::vector<const SentInput*>& inputs, const IndexFolder& index)
{
    std::map<std::uint64_t, std::pair<std::size_t, std::size_t>> places; // an input, and which of its ranks
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        for (std::size_t nth = 0; const SlicesKey& key : slicesKeysOf(inputs[i]->entry, inputs[i]->name))
            places[key.identity] = {i, nth++};
    }
    for (const SentJoin& join : loaded.joins()) {
        std::vector<ListedCapture> captures;
        IndexEntry entry{.files = {join.file}};
        for (const std::uint64_t identity : join.captures) {
            if (!places.contains(identity))
                throw IndexNotWritten("The reply from " + loaded.host() + " is malformed.");
            const auto [input, nth] = places.at(identity);
            captures.push_back({&index.manifest().inputs[input], nth});
            entry.captureStamps.push_back(inputs[input]->entry.stamp);
            entry.key = inputs[input]->entry.key;
        }
        index.writeJoined(captures, entry, join.file.path);
    }
}

} // namespace

void indexRemoteJob(const RemoteLoader& loaded, const LoadOptions& options, const Execution& execution)
{
    std::vector<const SentInput*> inputs;
    for (const SentInput& input : loaded.inputs())
        inputs.push_back(&input);
    std::ranges::stable_sort(inputs, naturalLess, &SentInput::name);
    const auto forEachInput = [&](const std::function<void(std::size_t)>& work) {
        execution.coverage->ranksToRead = std::ssize(inputs);
        parallelFor(inputs.size(), execution, [&](std::size_t i) {
            work(i);
            ++execution.coverage->ranksRead;
        });
    };
    if (options.isIndexInCache) {
        forEachInput([&](std::size_t i) {
            for (const LoadedFile* file : options.storesSlices ? ranksOfInput(*inputs[i]) : ranksOfInput({}))
                fetchSlices(*file, execution.stop);
        });
        if (const std::string failure = loaded.cacheFailure(); !failure.empty())
            throw IndexNotWritten(failure + " Use -o to write the index to another folder.");
        return;
    }

    std::vector<InputFile> files;
    std::vector<FileStamp> stamps;
    std::set<std::string> slicesNames;
    for (const SentInput* input : inputs) {
        files.push_back(input->file);
        stamps.push_back(input->entry.stamp);
        for (const SlicesKey& key : slicesKeysOf(input->entry, input->name))
            slicesNames.insert(key.fileName);
    }
    const IndexFolder index = IndexFolder::create(options.indexFolder, loaded.header().title, files,
                                                  IndexFolder::Owner::User, options.storesSlices, stamps);
    forEachInput([&](std::size_t i) {
        if (index.takesSlices())
            writeSlicesOf(*inputs[i], index, execution.stop);
        IndexEntry entry = inputs[i]->entry;
        entry.copyChecksum = 0;
        index.write(index.manifest().inputs[i], entry, inputs[i]->name);
    });
    writeJoinsOf(loaded, inputs, index);
    index.removeSlicesOtherThan(slicesNames);
}

} // namespace traceloom
