#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace traceloom {

// What a Python frame names, as in "model/layers.py(112): forward".
struct CodeLine {
    std::string path; // on the machine that ran the job
    int line = 0;
    std::string function;
};

std::optional<CodeLine> codeLineOf(std::string_view frame);

struct SourceExcerpt {
    std::filesystem::path file; // absolute; empty if none was found
    int line = 0;
    int firstLine = 0;
    std::vector<std::string> lines; // safe to print, and without the indentation that they share
    std::string problem;            // why there are none, or why they may be the wrong ones
};

// Looks below the folders, and nowhere else, for the file whose path ends most like the frame's. Gives the lines from a
// little before the frame's to `linesAfter` after it.
SourceExcerpt findSource(const CodeLine& code, std::span<const std::filesystem::path> folders, int linesAfter);

} // namespace traceloom
