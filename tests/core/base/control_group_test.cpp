#include "core/base/control_group.h"
#include "core/base/parallel.h"
#include "core/base/system.h"
#include "core/base/text.h"
#include "tests/support/test_registry.h"
#include "tests/support/traces.h"

namespace traceloom::test {

class ControlGroupTest : public QObject {
    Q_OBJECT

    // The cores and the bytes, with 0 for no limit.
    static QString limitsWith(std::string_view groups, const std::map<QString, std::string>& files)
    {
        const Folder root;
        root.write("proc/self/cgroup", groups);
        for (const auto& [name, content] : files)
            root.write("sys/fs/cgroup/" + name, content);
        const ControlGroupLimits limits = controlGroupLimits(pathFromText(root.path().toStdString()));
        return QString("%1 %2").arg(limits.cores.value_or(0)).arg(limits.memory.value_or(0));
    }

private slots:
    void aQuotaIsRoundedUpToCores();
    void theLowestLimitAboveTheProcessHolds();
    void readsVersionOne();
    void threadsKeepToTheUsableCores();
};

TRACELOOM_TEST(ControlGroupTest)

void ControlGroupTest::aQuotaIsRoundedUpToCores()
{
    QCOMPARE(limitsWith("0::/\n", {{"cpu.max", "200000 100000\n"}}), "2 0");
    QCOMPARE(limitsWith("0::/\n", {{"cpu.max", "250000 100000\n"}}), "3 0");
    QCOMPARE(limitsWith("0::/\n", {{"cpu.max", "1000 100000\n"}}), "1 0");
    QCOMPARE(limitsWith("0::/\n", {{"cpu.max", "max 100000\n"}, {"memory.max", "max\n"}}), "0 0");
    QCOMPARE(limitsWith("0::/\n", {{"cpu.max", "100000 0\n"}}), "0 0");
    QCOMPARE(limitsWith("", {}), "0 0");
}

void ControlGroupTest::theLowestLimitAboveTheProcessHolds()
{
    QCOMPARE(limitsWith("0::/slurm/job_7/task\n", {{"slurm/cpu.max", "400000 100000\n"},
                                                   {"slurm/memory.max", "9000\n"},
                                                   {"slurm/job_7/cpu.max", "800000 100000\n"},
                                                   {"slurm/job_7/task/memory.max", "5000\n"},
                                                   {"slurm/other/cpu.max", "100000 100000\n"}}),
             "4 5000");
}

void ControlGroupTest::readsVersionOne()
{
    const std::string_view groups = "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n";
    QCOMPARE(limitsWith(groups, {{"cpu/cpu.cfs_quota_us", "300000\n"},
                                 {"cpu/cpu.cfs_period_us", "100000\n"},
                                 {"memory/memory.limit_in_bytes", "7000\n"}}),
             "3 7000");
    QCOMPARE(limitsWith(groups, {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}}), "0 0");
}

void ControlGroupTest::threadsKeepToTheUsableCores()
{
    limitThreads(0);
    QCOMPARE(threadLimit(), usableCores());
    QVERIFY(usableCores() <= controlGroupLimits().cores.value_or(usableCores()));
}

} // namespace traceloom::test

#include "control_group_test.moc"
