#include "core/formats/xplane/replica_groups.h"

#include "core/formats/wire/wire.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace traceloom::xplane {
namespace {

using Numbers = std::vector<std::int64_t>;

// A few bytes can ask for any number of devices.
constexpr std::int64_t mostDevices = 1 << 20;
constexpr std::size_t mostAxes = 64;

Numbers numbersIn(std::string_view message, std::uint32_t number)
{
    Numbers numbers;
    wire::forEachField(message, [&](const wire::Field& field) {
        if (field.number == number)
            wire::appendRepeated(numbers, field);
    });
    return numbers;
}

// 0 for an impossible shape.
std::int64_t elementCount(const Numbers& sides)
{
    std::int64_t count = sides.size() <= mostAxes ? 1 : 0;
    for (const std::int64_t side : sides)
        count = side > 0 && side <= mostDevices && count * side <= mostDevices ? count * side : 0;
    return count;
}

Numbers stridesOf(const Numbers& sides)
{
    Numbers strides(sides.size());
    std::exclusive_scan(sides.rbegin(), sides.rend(), strides.rbegin(), std::int64_t(1), std::multiplies());
    return strides;
}

// 0, 1, 2, … in that shape, transposed and flattened again. Empty if that is impossible.
Numbers transposedIota(const Numbers& sides, Numbers order)
{
    Numbers unchanged(sides.size());
    std::iota(unchanged.begin(), unchanged.end(), 0);
    if (order.empty())
        order = unchanged;
    if (sides.empty() || elementCount(sides) == 0 || !std::ranges::is_permutation(order, unchanged))
        return {};
    const Numbers strides = stridesOf(sides);
    Numbers ids{0};
    for (const std::int64_t axis : order) {
        Numbers finer;
        for (const std::int64_t id : ids) {
            for (std::int64_t i = 0; i < sides[std::size_t(axis)]; ++i)
                finer.push_back(id + i * strides[std::size_t(axis)]);
        }
        ids = std::move(finer);
    }
    return ids;
}

ReplicaGroups valuesOf(std::map<std::int64_t, Numbers>&& byKey)
{
    ReplicaGroups groups;
    for (auto& [key, group] : byKey)
        groups.push_back(std::move(group));
    return groups;
}

// In text: [4,2]<=[2,4]T(1,0)
ReplicaGroups iotaGroups(std::string_view message)
{
    const std::int64_t size = wire::get(message, 2).integer();
    const Numbers ids = transposedIota(numbersIn(message, 3), numbersIn(message, 4));
    ReplicaGroups groups;
    for (std::int64_t first = 0; size > 0 && size <= std::ssize(ids) - first; first += size)
        groups.emplace_back(ids.begin() + first, ids.begin() + first + size);
    return groups;
}

Numbers devicesOfMesh(std::string_view mesh, const Numbers& sides)
{
    if (const auto transform = wire::find(mesh, 3))
        return transposedIota(numbersIn(transform->bytes, 1), numbersIn(transform->bytes, 2));
    const Numbers listed = numbersIn(mesh, 2);
    return listed.empty() ? transposedIota(sides, {}) : listed;
}

// In text: mesh['x'=2,'y'=4] {'x'}. The members of a group differ only along the named axes, or parts of axes.
ReplicaGroups meshGroups(std::string_view message)
{
    const std::string_view mesh = wire::get(message, 1).bytes;
    Numbers sides;
    wire::forEach(mesh, 1, [&](std::string_view axis) { sides.push_back(wire::get(axis, 2).integer()); });
    const Numbers devices = devicesOfMesh(mesh, sides);
    if (devices.empty() || std::ssize(devices) != elementCount(sides))
        return {};
    std::vector<std::pair<std::int64_t, std::int64_t>> spans; // a stride and a size
    bool isSound = true;
    wire::forEach(message, 2, [&](std::string_view reference) {
        const std::uint64_t axis = wire::get(reference, 1).value;
        const std::int64_t side = axis < sides.size() ? sides[axis] : 0;
        const auto part = wire::find(reference, 2);
        const std::int64_t size = part ? wire::get(part->bytes, 2).integer() : side;
        const std::int64_t outer = elementCount({part ? wire::get(part->bytes, 1).integer() : 1, size});
        isSound = isSound && side > 0 && outer > 0 && side % outer == 0 && spans.size() < mostAxes;
        if (isSound)
            spans.emplace_back(stridesOf(sides)[axis] * (side / outer), size);
    });
    std::map<std::int64_t, Numbers> byFirstPlace;
    for (std::int64_t place = 0; isSound && place < std::ssize(devices); ++place) {
        std::int64_t first = place;
        for (const auto& [stride, size] : spans)
            first -= place / stride % size * stride;
        byFirstPlace[first].push_back(devices[std::size_t(place)]);
    }
    return valuesOf(std::move(byFirstPlace));
}

ReplicaGroups connectedSets(std::string_view instruction)
{
    std::map<std::int64_t, std::int64_t> leaders;
    const auto leaderOf = [&](std::int64_t id) {
        leaders.try_emplace(id, id);
        while (leaders[id] != id)
            id = leaders[id] = leaders[leaders[id]];
        return id;
    };
    wire::forEach(instruction, 52, [&](std::string_view pair) {
        const std::int64_t source = leaderOf(wire::get(pair, 1).integer());
        leaders[leaderOf(wire::get(pair, 2).integer())] = source;
    });
    std::map<std::int64_t, Numbers> byLeader;
    for (const auto& [id, leader] : leaders)
        byLeader[leaderOf(id)].push_back(id);
    return valuesOf(std::move(byLeader));
}

ReplicaGroups unsortedGroupsIn(std::string_view instruction)
{
    const std::string_view deviceList = wire::get(instruction, 87).bytes;
    ReplicaGroups listed;
    const auto addListed = [&](std::string_view group) { listed.push_back(numbersIn(group, 1)); };
    wire::forEach(deviceList, 1, addListed);
    if (listed.empty())
        wire::forEach(instruction, 49, addListed);
    if (!listed.empty())
        return listed;
    // The iota form has moved out of the list.
    for (const auto& iota : {wire::find(deviceList, 2), wire::find(instruction, 92)}) {
        if (iota)
            return iotaGroups(iota->bytes);
    }
    const auto mesh = wire::find(instruction, 93);
    return mesh ? meshGroups(mesh->bytes) : connectedSets(instruction);
}

} // namespace

ReplicaGroups replicaGroupsIn(std::string_view instruction)
{
    ReplicaGroups groups = unsortedGroupsIn(instruction);
    const auto isImpossible = [](std::int64_t id) { return id < 0 || id >= mostDevices; };
    for (Numbers& group : groups) {
        if (group.empty() || std::ranges::any_of(group, isImpossible))
            return {};
        std::ranges::sort(group);
    }
    return groups;
}

} // namespace traceloom::xplane
