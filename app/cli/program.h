#pragma once

namespace traceloom {

// Runs the command that the arguments name, and returns the exit status.
int runProgram(int argc, char** argv);

} // namespace traceloom
