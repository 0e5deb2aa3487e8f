#pragma once

#include "core/base/number_set.h"

#include <QToolButton>

class QLineEdit;
class QListWidget;

namespace traceloom {

// Chooses among ranks or steps, by a list or by typing "0,4-7". No choice means all.
class NumberPicker : public QToolButton {
    Q_OBJECT

public:
    NumberPicker(const QString& plural, const QString& singular);

    void setState(std::vector<std::int64_t> numbers, std::optional<NumberSet> choice);

    // A choice that has a name, and stands before the single numbers.
    struct Preset {
        QString name;
        bool isChosen = false;
        std::function<void()> choose;
    };
    // Asked for when the list opens.
    std::function<std::vector<Preset>()> presets;

signals:
    void chosen(const std::optional<traceloom::NumberSet>& choice);

private:
    void fillList();
    void chooseFromList();
    void chooseFromText();

    QString m_plural;
    QString m_singular;
    std::vector<std::int64_t> m_numbers;
    std::optional<NumberSet> m_choice;
    std::vector<Preset> m_presets;
    QLineEdit* m_text;
    QListWidget* m_list;
};

} // namespace traceloom
