#pragma once

#include "core/explorer/sql/sql_table.h"

#include <QStringList>

namespace traceloom {

const QStringList& sqlKeywords();

// The words that may stand where one begins, at `start`: tables after FROM, a table's columns after its alias and a
// dot, and else the columns of the query's tables, functions and keywords.
QStringList wordsThatFit(const QString& sql, qsizetype start, const std::vector<SqlTable>& tables);

} // namespace traceloom
