#include "core/explorer/source_code.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class SourceCodeTest : public QObject {
    Q_OBJECT

    SourceExcerpt find(std::string_view frame) const
    {
        const std::vector<std::filesystem::path> folders{m_folder.path("project").toStdString(),
                                                         m_folder.path("libraries").toStdString()};
        return findSource(codeLineOf(frame).value_or(CodeLine()), folders, 1);
    }

    Folder m_folder;

private slots:
    void initTestCase();
    void aFrameNamesItsFileLineAndFunction();
    void theFileIsFoundWhereverTheJobHadIt();
    void anotherVersionIsSaidAndNothingOutsideTheFoldersIsRead();
};

TRACELOOM_TEST(SourceCodeTest)

void SourceCodeTest::initTestCase()
{
    m_folder.write("project/model/net.py",
                   "class Net:\n    x = 1\n\n    def forward(self):\n        return 1\n    y = 2\n");
    m_folder.write("project/windows.py", "\xEF\xBB\xBF"
                                         "class Net:\r\n\tx = 1\r\n\r\n\tdef forward(self):\r\n\t\treturn 1");
    m_folder.write("project/utils.py", "def mine(): pass\n");
    m_folder.write("libraries/other/utils.py", "def theirs(): pass\n");
    m_folder.write("project/old/train.py", "\n");
    m_folder.write("project/scripts/gpu/train.py", "def main(): pass\n");
    m_folder.write("secret.py", "def key(): pass\n");
}

void SourceCodeTest::aFrameNamesItsFileLineAndFunction()
{
    for (const char* frame : {"a (1)/b.py(12): _run", "a (1)/b.py(12):__run"}) {
        const CodeLine code = codeLineOf(frame).value_or(CodeLine());
        QCOMPARE(code.path + '|' + std::to_string(code.line) + '|' + code.function, "a (1)/b.py|12|_run");
    }
    for (const char* other :
         {"aten::mm", "<built-in function sleep>", "<string>(1): f", "a.py(0): f", "a.py(x): f", "(1): f"})
        QVERIFY2(!codeLineOf(other), other);
}

void SourceCodeTest::theFileIsFoundWhereverTheJobHadIt()
{
    const std::vector<std::string> lines{"x = 1", "", "def forward(self):", "    return 1"};
    for (const char* frame : {"model/net.py(4): forward", "/home/me/run/model/net.py(4): forward",
                              R"(D:\run\model\net.py(4): forward)", "windows.py(4): forward"}) {
        QCOMPARE(find(frame).lines, lines);
        QCOMPARE(find(frame).firstLine, 2);
        QCOMPARE(find(frame).problem, "");
    }
    QCOMPARE(find("/usr/lib/other/utils.py(1): theirs").lines.at(0), "def theirs(): pass");
    QCOMPARE(find("/run/utils.py(1): mine").lines.at(0), "def mine(): pass");
    QCOMPARE(find("train.py(1): main").lines.at(0), "def main(): pass");
    QVERIFY(find("site-packages/torch/nn/net.py(4): forward").file.empty());
    QVERIFY(find("/usr/lib/third/utils.py(1): unknown").file.empty());
}

void SourceCodeTest::anotherVersionIsSaidAndNothingOutsideTheFoldersIsRead()
{
    QVERIFY(find("model/net.py(40): forward").problem.starts_with("The file ends before line 40."));
    QVERIFY(find("model/net.py(4): backward").problem.starts_with("The file does not define “backward” there."));
    for (const std::string& path :
         {std::string("../secret.py"), std::string("model/../../secret.py"), m_folder.path("secret.py").toStdString()})
        QVERIFY(find(path + "(1): key").file.empty());
}

} // namespace traceloom::test

#include "source_code_test.moc"
