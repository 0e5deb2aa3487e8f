#include "core/producers/python/frames.h"

#include "core/base/text.h"

namespace traceloom::python {
namespace {

// Each between spaces. The profiler cuts a file's path at an entry of sys.path, so only the first name can tell.
constexpr std::string_view libraries =
    " torch functorch torchgen triton typing_extensions"
    " _collections_abc _compat_pickle _compression _py_abc _pydecimal _pyio _sitebuiltins _strptime _threading_local"
    " _weakrefset abc argparse ast asyncio base64 bdb bisect bz2 cProfile calendar codecs codeop collections"
    " colorsys compileall concurrent configparser contextlib contextvars copy copyreg csv ctypes curses dataclasses"
    " datetime dbm decimal difflib dis doctest email encodings enum filecmp fileinput fnmatch fractions ftplib"
    " functools genericpath getopt getpass gettext glob graphlib gzip hashlib heapq hmac html http imaplib importlib"
    " inspect io ipaddress json keyword linecache locale logging lzma mailbox mimetypes modulefinder multiprocessing"
    " netrc ntpath numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform plistlib"
    " poplib posixpath pprint pstats pty py_compile pyclbr pydoc queue quopri random re reprlib rlcompleter runpy"
    " sched secrets selectors shelve shlex shutil signal site smtplib socket socketserver sqlite3 sre_compile"
    " sre_constants sre_parse ssl stat statistics string stringprep struct subprocess symtable sysconfig tabnanny"
    " tarfile tempfile textwrap threading timeit tokenize tomllib traceback tracemalloc tty types typing unittest"
    " urllib uuid warnings weakref webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zoneinfo"
    " ";

} // namespace

bool isFrame(std::string_view name)
{
    return mentions(name, "): ") || name.starts_with("<built-in ");
}

bool isUsersFrame(std::string_view name)
{
    const std::size_t end = name.find("): ");
    if (end == std::string_view::npos || name.starts_with('<'))
        return false;
    std::string_view path = name.substr(0, name.rfind('(', end));
    if (const std::size_t packages = path.rfind("-packages/"); packages != std::string_view::npos)
        path.remove_prefix(path.find('/', packages) + 1);
    else if (mentions(path, "/lib/python"))
        return false;
    // Code that torch.compile has written is no place to mend anything.
    return !mentions(path, "torchinductor_") &&
           !mentions(libraries, " " + std::string(path.substr(0, path.find_first_of("/\\."))) + " ");
}

} // namespace traceloom::python
