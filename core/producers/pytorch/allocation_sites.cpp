#include "core/base/text.h"
#include "core/producers/python/frames.h"
#include "core/producers/pytorch/pytorch.h"

namespace traceloom::pytorch {
namespace {

struct FrameFacts {
    StringId name = 0; // the function of a Python frame, or the operator that one of C++ is
    bool isUsers = false;
    bool callsModule = false;
};

// A snapshot has whole paths, where a trace has them cut at sys.path.
bool isUsersFrameOfSnapshot(std::string frame)
{
    std::ranges::replace(frame, '\\', '/');
    if (frame.starts_with("<ipython-") || frame.starts_with("<stdin>"))
        return true;
    // PyTorch may run from its sources, and a user's folder may have its name too.
    constexpr std::array partsOfPyTorch{
        "_",   "amp/", "ao/",    "autograd/",        "cuda/",      "distributed/", "distributions/", "functional.py",
        "fx/", "nn/",  "optim/", "serialization.py", "storage.py", "utils/"};
    if (std::ranges::any_of(partsOfPyTorch,
                            [&](const char* part) { return mentions(frame, std::string("/torch/") + part); }))
        return false;
    // Windows keeps the standard library there.
    const std::size_t library = frame.rfind("/Lib/");
    return python::isUsersFrame(library == std::string::npos ? frame : frame.substr(frame.find('/', library + 1) + 1));
}

// "aten::mm" for "at::_ops::mm::call(…)", and "MmBackward0" for that node's apply().
std::string operatorOfNativeFrame(std::string_view frame)
{
    constexpr std::string_view operators = "at::_ops::";
    frame = frame.substr(0, frame.find('('));
    const std::string_view owner = frame.substr(0, frame.rfind("::"));
    if (owner.starts_with(operators) && frame.ends_with("::call"))
        return "aten::" + std::string(owner.substr(operators.size()));
    if (owner.starts_with("torch::autograd::") && frame.ends_with("::apply") && !mentions(owner, "<"))
        return std::string(owner.substr(owner.rfind("::") + 2));
    return {};
}

std::vector<FrameFacts> factsOfFrames(MemoryHistory& history)
{
    std::vector<FrameFacts> facts(history.frameRoles.size());
    for (StringId frame = 0; frame < facts.size(); ++frame) {
        const std::string_view text = history.texts[frame];
        if (history.frameRoles[frame] == Role::PythonFrame) {
            const std::string_view function = text.substr(text.rfind("): ") + 3);
            facts[frame] = {history.texts.intern(function), isUsersFrameOfSnapshot(std::string(text)),
                            function == "_call_impl"};
        } else if (const std::string name = operatorOfNativeFrame(text); !name.empty()) {
            facts[frame].name = history.texts.intern(name);
            history.frameRoles[frame] = Role::Operator;
        }
    }
    return facts;
}

} // namespace

void nameAllocationSites(MemoryHistory& history)
{
    const std::vector<FrameFacts> facts = factsOfFrames(history);
    for (AllocationSite& site : history.sites) {
        StringId usersFrame = 0;
        StringId pythonFrame = 0;
        StringId outermostOperator = 0;
        for (const StringId frame : history.stacks[site.stack]) {
            // Frames name no class, so the line that calls a module stands for it.
            if (facts[frame].callsModule)
                site.module = usersFrame != 0 ? usersFrame : frame;
            if (facts[frame].isUsers)
                usersFrame = frame;
            if (history.frameRoles[frame] == Role::PythonFrame)
                pythonFrame = frame;
            else if (outermostOperator == 0)
                outermostOperator = facts[frame].name;
        }
        // The threads of the backward pass run no Python.
        const StringId line = usersFrame != 0 ? usersFrame : pythonFrame;
        site.where = line != 0 ? line : outermostOperator;
        site.name = line != 0 ? facts[line].name : outermostOperator;
    }
    // These two stand between any module and the next, and tell nothing.
    for (StringId frame = 0; frame < facts.size(); ++frame) {
        if (facts[frame].callsModule || history.texts[facts[frame].name] == "_wrapped_call_impl")
            history.frameRoles[frame] = Role::OtherHost;
    }
}

} // namespace traceloom::pytorch
