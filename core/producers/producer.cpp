#include "core/producers/producer.h"

#include "core/model/rules/rule_json.h"

#include <simdjson.h>

#include <array>

namespace traceloom {

struct ProducerFolder {
    std::string_view json;
    void (*addCode)(Producer&);
};

// Made by the build: `producerFolders`, with an entry for each folder here that has a producer.json.
#include "generated/producers.inc"

namespace {

using simdjson::dom::element;

// In the order of their enums.
constexpr std::array roleWords{"operator", "annotation", "python_frame",      "api_call", "host",
                               "instant",  "work",       "device_annotation", "marker"};
constexpr std::array traitWords{"launch",         "measured_launch",   "graph_capture",     "blocking",
                                "may_block",      "driver_lock",       "hardware_counters", "host_collective",
                                "peer_wait",      "data_loading",      "tensor_operator",   "forward",
                                "autograd",       "backward_operator", "backward_pass",     "source_line",
                                "module",         "graph_launch",      "communicates",      "waiting",
                                "meeting",        "host_to_device",    "iteration",         "numbered",
                                "draft_pass",     "verify_pass",       "decode_pass",       "iteration_end",
                                "optimizer_work", "named_as_step",     "named_as_layer",    "never_a_step",
                                "attention",      "compiled",          "backward_node",     "derivative",
                                "optimizer_step", "prefill_pass",      "leaves_device",     "tensor_cores",
                                "allocation",     "out_of_memory"};
constexpr std::array idlingWords{"own", "waits_before_calls", "waits"};
static_assert(roleWords.size() == Roles().size() && traitWords.size() == std::size_t(Trait::OutOfMemory) + 1);

template <class Words>
std::size_t placeOf(std::string_view word, const Words& words)
{
    const auto found = std::ranges::find(words, word);
    if (found == words.end())
        throw std::logic_error("a producer.json has the unknown word “" + std::string(word) + "”");
    return std::size_t(found - words.begin());
}

// A key that is absent gives nothing.
std::vector<std::string> textsAt(element object, std::string_view key)
{
    element value;
    return object[key].get(value) == simdjson::SUCCESS ? textsOf(value) : std::vector<std::string>();
}

std::string textAt(element object, std::string_view key)
{
    const std::vector<std::string> texts = textsAt(object, key);
    return texts.empty() ? std::string() : texts.front();
}

bool flagAt(element object, std::string_view key)
{
    bool flag = false;
    return object[key].get(flag) == simdjson::SUCCESS && flag;
}

std::uint64_t traitsAt(element object, std::string_view key)
{
    std::uint64_t traits = 0;
    for (const std::string& word : textsAt(object, key))
        traits |= std::uint64_t(1) << placeOf(word, traitWords);
    return traits;
}

template <class Read>
auto listAt(element object, std::string_view key, Read read)
{
    std::vector<decltype(read(object))> list;
    if (simdjson::dom::array entries; object[key].get(entries) == simdjson::SUCCESS) {
        for (const element entry : entries)
            list.push_back(read(entry));
    }
    return list;
}

std::bitset<256> firstBytesOf(const WorkRule& rule)
{
    std::bitset<256> bytes;
    for (const std::string& text : !rule.names.empty()      ? rule.names
                                   : !rule.prefixes.empty() ? rule.prefixes
                                                            : rule.namePatterns)
        bytes.set(std::uint8_t(text.front()));
    return rule.isLoose || bytes.none() || bytes['*'] ? bytes.set() : bytes;
}

Producer producerIn(element json)
{
    const std::string name = textAt(json, "name");
    const auto conditionIn = [&](element entry) {
        WorkRule rule{.origin = "built-in, for " + name};
        readConditions(entry, rule);
        return rule;
    };
    const auto ruleIn = [&](element entry) {
        NameRule rule{conditionIn(entry["if"])};
        rule.firstBytes = firstBytesOf(rule.condition);
        rule.condition.result = classNamed(textAt(entry, "class"));
        for (const std::string& word : textsAt(entry, "on"))
            rule.on.set(placeOf(word, roleWords));
        if (rule.on.none())
            rule.on.set().reset(std::size_t(Role::Instant));
        if (const std::string word = textAt(entry, "role"); !word.empty() && word != "none")
            rule.role = Role(placeOf(word, roleWords));
        rule.traits = traitsAt(entry, "traits");
        return rule;
    };
    const auto remedyIn = [&](element entry) {
        return Remedy{textsAt(entry, "for"), textsAt(entry, "name_contains"), traitsAt(entry, "with"),
                      traitsAt(entry, "without"), textAt(entry, "try")};
    };
    const auto formIn = [&](element entry) {
        const std::string phase = textAt(entry, "phase");
        return BatchForm{conditionIn(entry["if"]),
                         phase.empty() ? std::nullopt : std::optional(Phase(placeOf(phase, phaseWords))),
                         textAt(entry, "requests"),
                         textAt(entry, "tokens"),
                         textAt(entry, "prefill_requests"),
                         textAt(entry, "prefill_tokens"),
                         textAt(entry, "decode_requests"),
                         textAt(entry, "decode_tokens"),
                         flagAt(entry, "decodes_one_token"),
                         flagAt(entry, "uncertain")};
    };
    const std::string idling = textAt(json, "idling");
    Producer producer{
        .name = name,
        .hints = {textsAt(json, "header"), textsAt(json, "id_args"), textsAt(json, "launch_flows")},
        .signs = listAt(json, "signs", conditionIn),
        .weakSigns = listAt(json, "weak_signs", conditionIn),
        .yields = flagAt(json, "yields"),
        .roles = listAt(json, "roles", ruleIn),
        .classes = listAt(json, "classes", ruleIn),
        .traits = listAt(json, "traits", ruleIn),
        .devices = listAt(json, "devices", conditionIn),
        .sideRecordings = listAt(json, "side_recordings", conditionIn),
        .rankLabels = textsAt(json, "ranks_by"),
        .stepArg = textAt(json, "step_arg"),
        .stepPrefix = textAt(json, "step_prefix"),
        .collectiveArg = textAt(json, "collective_arg"),
        .passNames = {textAt(json, "forward_prefix"), textAt(json, "backward_prefix"), textAt(json, "microbatch_arg")},
        .batches = listAt(json, "batches", formIn),
        .idling = Idling(idling.empty() ? 0 : placeOf(idling, idlingWords)),
        .hasSampledSteps = flagAt(json, "sampled_steps"),
        .recordsLaunches = flagAt(json, "records_launches"),
        .hasCudaRecords = flagAt(json, "has_cuda_records"),
        .remedies = listAt(json, "advice", remedyIn),
        .advisesAll = flagAt(json, "advises_all")};
    if (simdjson::dom::object spellings; json["other_spellings"].get(spellings) == simdjson::SUCCESS) {
        for (const simdjson::dom::key_value_pair entry : spellings)
            producer.otherSpellings.emplace(entry.key, std::string_view(entry.value));
    }
    return producer;
}

// A sign is about the key of an arg, a type or a track, so each of those is tried once.
bool shows(const Rank& draft, const WorkRule& sign)
{
    if (!sign.args.empty())
        return std::ranges::any_of(sign.args,
                                   [&](const std::string& key) { return draft.strings.find(key).has_value(); });
    if (sign.processes.empty() && sign.threads.empty())
        return std::ranges::any_of(draft.types,
                                   [&](const SliceType& type) { return matches(sign, traitsOf(type, draft.strings)); });
    return std::ranges::any_of(draft.tracks,
                               [&](const Track& track) { return matches(sign, traitsOn(track, {}, draft.strings)); });
}

} // namespace

const std::vector<Producer>& producers()
{
    static const std::vector<Producer> all = [] {
        std::vector<Producer> list;
        simdjson::dom::parser parser;
        for (const ProducerFolder& folder : producerFolders) {
            list.push_back(producerIn(parser.parse(folder.json.data(), folder.json.size())));
            if (folder.addCode != nullptr)
                folder.addCode(list.back());
        }
        std::ranges::stable_sort(list, {}, &Producer::yields);
        return list;
    }();
    return all;
}

const Producer& producerNamed(std::string_view name)
{
    static const Producer unknown;
    const auto found = std::ranges::find(producers(), name, &Producer::name);
    return found != producers().end() ? *found : unknown;
}

const Producer& producerOf(const Rank& draft, const ImportOutput& file)
{
    if (!draft.info.producer.empty())
        return producerNamed(draft.info.producer);
    for (const Producer& producer : producers()) {
        if (std::ranges::any_of(producer.hints.header, [&](const auto& key) { return file.header.contains(key); }))
            return producer;
    }
    const auto isShown = [&](const WorkRule& sign) { return shows(draft, sign); };
    for (const Producer& producer : producers()) {
        if ((!producer.signs.empty() && std::ranges::all_of(producer.signs, isShown)) ||
            (file.hasOnlyCompleteEvents && std::ranges::any_of(producer.weakSigns, isShown)))
            return producer;
    }
    return producerNamed({});
}

WorkTraits traitsOn(const Track& track, const SliceType& type, const StringPool& strings)
{
    return {strings[type.name], strings[type.category], false,
            track.processName.empty() ? track.process : track.processName,
            track.name.empty() ? track.thread : track.name};
}

} // namespace traceloom
