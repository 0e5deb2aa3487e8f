#include "app/cli/program.h"

int main(int argc, char** argv)
{
    return traceloom::runProgram(argc, argv);
}
