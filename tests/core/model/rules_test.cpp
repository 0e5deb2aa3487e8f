#include "core/explorer/job_changes.h"
#include "core/layout/rank_layout.h"
#include "core/storage/rules/rules_file.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class RulesTest : public QObject {
    Q_OBJECT

    static WorkRules versionOne() { return readRulesFile(dataPath("rules-v1.json").toStdString()); }

private slots:
    void readsVersionOneAndSaysWhichRuleMatched();
    void namesWhatIsWrongWithRules();
    void namesTheLineOfAFault();
    void reclassifyingEqualsLoadingWithTheRules();
};

TRACELOOM_TEST(RulesTest)

void RulesTest::readsVersionOneAndSaysWhichRuleMatched()
{
    const WorkRules rules = versionOne();
    const auto classify = [&](const WorkTraits& work) { return classifyBy(rules, work).value_or(classifyWork(work)); };
    QCOMPARE(classify({"void my_ring<2>()", "kernel"}).workClass, WorkClass::Communication);
    QVERIFY(classify({"void my_ring<2>()", "kernel"}).reason.starts_with("its name contains “MY_RING” ("));
    QCOMPARE(classify({"gemm", "kernel"}).workClass, WorkClass::Memory);
    QCOMPARE(classify({"gemm2", "kernel"}).reason, "the default");
    QCOMPARE(classify({"ncclLocalCopy", "kernel", true}).workClass, WorkClass::Computation);
    QCOMPARE(classify({"ncclLocalCopy", "kernel"}).reason, "its name starts with “nccl” (built-in)");
    QVERIFY(parseRules(encodeRules(rules), rules.front().origin) == rules);
}

void RulesTest::namesWhatIsWrongWithRules()
{
    const std::string head = "{\"format\": \"traceloom-rules\", \"version\": 1, \"rules\": [";
    const std::pair<std::string, const char*> cases[] = {
        {head, "not valid JSON"},
        {"{\"format\": \"traceloom-rules\", \"version\": 4}", "newer Traceloom"},
        {head + "7]}", "rule 1 needs a “class”"},
        {head + "{\"class\": \"memory\"}]}", "rule 1 has no condition"},
        {head + "{\"class\": \"memory\", \"name\": \"x\"}]}", "unknown key “name”"},
        {head + "{\"class\": \"memory\", \"name_is\": [1]}]}", "list of strings"}};
    for (const auto& [json, cause] : cases) {
        std::string message;
        try {
            parseRules(json, "mine.json");
        } catch (const std::runtime_error& error) {
            message = error.what();
        }
        QVERIFY2(message.starts_with("mine.json: ") && message.find(cause) != std::string::npos, cause);
    }
}

void RulesTest::namesTheLineOfAFault()
{
    const auto problemWith = [](const std::string& fifthLine) -> std::string {
        try {
            parseRules("\xEF\xBB\xBF{\"format\": \"traceloom-rules\",\r\n\"version\": 2, \"rules\": [\r\n"
                       "{\"class\": \"memory\", \"name_is\": \"a\"},\r\n{\"class\": \"other\",\r\n" +
                           fifthLine + "\r\n}\r\n]\r\n}\r\n",
                       "mine.json");
        } catch (const std::runtime_error& error) {
            return error.what();
        }
        return {};
    };
    QCOMPARE(problemWith("\"name_is\": \"b\""), "");
    QCOMPARE(problemWith("\"nmae_is\": \"b\""),
             "mine.json: The rules could not be read: rule 2 has the unknown key “nmae_is” (line 5).");
    QVERIFY(problemWith("\"note\": \"b\"").ends_with("rule 2 has no condition (line 4)."));
    for (const std::string& line : std::vector<std::string>{
             "\"loose\": 1", "\"loose\": True", "\"loose\": tru", "\"name_is\": \"b", "\"name_is\" \"b\"",
             "\"name_is\": [\"b\",]", "\"name_is\": \"b\" \"loose\": true", "name_is: \"b\"", "\"name_is\": 'b'",
             "\"name_is\": \"\xE9\"", "\"name_is\": \"\\q\"", "// a comment", "\"arg\": " + std::string(5000, '[')})
        QVERIFY2(problemWith(line).ends_with("(line 5)."), (line + ": " + problemWith(line)).c_str());
}

void RulesTest::reclassifyingEqualsLoadingWithTheRules()
{
    const Folder folder;
    folder.write("0.json", randomTrace(1, 0).json());
    folder.write("1.json", Trace(1).kernel("other", 1, 1).json());
    const JobPtr before = loadPath(folder.path());
    const JobPtr after = reclassified(*before, versionOne());
    const JobPtr loaded = folder.load({.withLayouts = true, .import = {.userRules = versionOne()}});
    QVERIFY(dump(*after->ranks[0].data) != dump(*before->ranks[0].data));
    QCOMPARE(dump(*after->ranks[0].data), dump(*loaded->ranks[0].data));
    QVERIFY(std::ranges::equal(after->ranks[0].layout->lanes.summary[1].slices(),
                               loaded->ranks[0].layout->lanes.summary[1].slices()));
    QCOMPARE(after->ranks[1].data, before->ranks[1].data);
}

} // namespace traceloom::test

#include "rules_test.moc"
