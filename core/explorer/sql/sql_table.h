#pragma once

#include "core/explorer/sql/sql_value.h"

#include <boost/container/small_vector.hpp>

#include <functional>

namespace traceloom {

class JobRows;
class RankRows;

struct SqlColumn {
    enum class Type : std::uint8_t { Integer, Real, Text, Slice };
    // What a condition on it tells.
    enum class Use : std::uint8_t {
        Plain,
        Rank,
        Key,      // an id that no other row has
        Link,     // an id, of the same rank, that a few rows share
        Track,    // the same for many rows
        Time,     // a range of it is found without a pass
        Kind,     // the rows of one kind share it
        Argument, // of a table function
    };

    std::string name;
    Type type = Type::Integer;
    Use use = Use::Plain;

    bool holdsIds() const { return use == Use::Key || use == Use::Link || use == Use::Track || use == Use::Argument; }
};

// What a query asks of a table's rows. SQLite tests each row again, so a table may give more than these allow.
class Conditions {
public:
    enum class Test : std::uint8_t { Equal, AtLeast, AtMost, Like, Glob };
    struct Entry {
        int column = 0;
        Test test = Test::Equal;
        SqlValue value;
    };
    struct Bounds {
        std::int64_t least = std::numeric_limits<std::int64_t>::min();
        std::int64_t most = std::numeric_limits<std::int64_t>::max();

        bool contains(std::int64_t value) const { return value >= least && value <= most; }
    };

    boost::container::small_vector<Entry, 4> entries; // their texts last only while a scan is set up

    Bounds boundsOf(int column) const;
    std::optional<std::int64_t> equalTo(int column) const;
    bool restricts(int column) const;
    bool allows(int column, std::string_view text) const;
};

using RowId = std::uint64_t;
// Adds the next rows, which may be none. False if no more follow.
using RowBatches = std::function<bool(std::vector<RowId>&)>;

// The rows of a table on one rank, or all of them where it is not divided by rank.
class TablePart {
public:
    static constexpr std::size_t batchSize = 4096;

    virtual ~TablePart() = default;
    virtual SqlValue value(RowId row, int column) = 0;
    // Adds the rows and returns true if an id among the conditions leads straight to them.
    virtual bool lookUp(const Conditions& /*conditions*/, std::vector<RowId>& /*rows*/) { return false; }
    // In the order of their ids.
    virtual RowBatches scan(const Conditions& conditions) = 0;
    // How many rows that scan looks at.
    virtual std::uint64_t effortOf(const Conditions& conditions) = 0;
    virtual std::uint32_t kindOf(RowId /*row*/) { return 0; }

protected:
    // For a part whose rows count from 0.
    static RowBatches allRows(RowId count);
};

struct SqlTable {
    std::string name;
    std::string explanation;
    std::vector<SqlColumn> columns;
    // One of these two makes its parts.
    std::function<std::unique_ptr<TablePart>(RankRows&)> partOfRank;
    std::function<std::unique_ptr<TablePart>(JobRows&)> wholePart;
    double rowsPerSlice = 1; // a guess, by which SQLite orders a join
    std::string primaryKey;  // where its rows' ids do not fit into 40 bits
};

SqlTable sliceTable();
SqlTable ancestorTable();
SqlTable descendantTable();
SqlTable workTable();
SqlTable argsTable();
SqlTable trackTable();
SqlTable counterTable();

} // namespace traceloom
