#pragma once

#include "core/model/enclosing.h"

namespace traceloom {

// Where in the model a slice comes from. Work on a device stands for its launch, and what the trace does not tell is
// noSlice. The first question of each kind takes a pass over the rank, so one object serves one thread.
class WorkOrigins {
public:
    explicit WorkOrigins(const Rank& rank) : m_rank(rank) {}

    // The innermost.
    SliceId operatorOf(SliceId slice) const;
    ModelPass passOf(SliceId slice) const;
    // The innermost step of the backward pass that it is, or is part of, and the forward operator that this belongs to.
    SliceId backwardNodeOf(SliceId slice) const;
    SliceId forwardOperatorOf(SliceId slice) const;
    // Whether a module is called again within that step, as under activation checkpointing.
    bool isRecomputed(SliceId slice) const;

    // The backward pass has no frames of its own but where it runs Python, so these three fall to its forward operator.
    SliceId moduleOf(SliceId slice) const;
    // The innermost frame of the user's own code, or else the innermost with a file and a line.
    SliceId lineOf(SliceId slice) const;
    // The call of the module around that of another. A recomputed one lies where it did in the forward pass.
    SliceId outerModuleOf(SliceId call) const;

private:
    using TypeTest = bool (*)(const SliceType&, std::string_view);
    using ForwardCall = std::tuple<StringId, Nanos, SliceId>; // a module, and when it is called in the forward pass

    SliceId hostSliceOf(SliceId slice) const;
    const Enclosing& enclosing(std::optional<Enclosing>& known, TypeTest test) const;
    const Enclosing& modules() const;
    SliceId ownOrForward(const Enclosing& frames, SliceId slice) const;

    const Rank& m_rank;
    mutable std::optional<Enclosing> m_operators;
    mutable std::optional<Enclosing> m_nodes;
    mutable std::optional<Enclosing> m_optimizers;
    mutable std::optional<Enclosing> m_modules;
    mutable std::optional<Enclosing> m_usersLines;
    mutable std::optional<Enclosing> m_lines;
    mutable std::vector<char> m_isNode;                             // by type
    mutable std::optional<std::vector<Flow>> m_forwardLinks;        // by the node that they lead to
    mutable std::optional<std::vector<ForwardCall>> m_forwardCalls; // sorted
};

// "Linear" for "Linear_4".
std::string_view classOfModule(std::string_view instance);

} // namespace traceloom
