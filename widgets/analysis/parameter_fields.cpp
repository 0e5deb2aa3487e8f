#include "widgets/analysis/parameter_fields.h"

#include "core/analysis/kernels/kernel_grouper.h"
#include "widgets/controls/controls.h"
#include "widgets/controls/grouping_boxes.h"
#include "widgets/support/qt_text.h"

#include <QCheckBox>
#include <QHBoxLayout>

namespace traceloom {

ParameterFields::ParameterFields(Selection& selection) : m_selection(selection), m_layout(new QHBoxLayout(this))
{
    m_layout->setContentsMargins({});
}

void ParameterFields::setParameters(const std::vector<const Parameter*>& parameters)
{
    delete std::exchange(m_fields, new QWidget);
    auto* row = new QHBoxLayout(m_fields);
    row->setContentsMargins({});
    row->setSpacing(5);
    for (const Parameter* parameter : parameters) {
        row->addSpacing(6);
        if (parameter->kind != Parameter::Kind::Flag && parameter->kind != Parameter::Kind::Groupings)
            row->addWidget(plainLabel(toQt(parameter->title)));
        QWidget* field = createField(*parameter);
        field->setAccessibleName(toQt(parameter->title));
        field->setToolTip(tr("%1 (--set %2=…)").arg(toQt(parameter->explanation), toQt(parameter->key)));
        row->addWidget(field);
        if (parameter->kind == Parameter::Kind::Micros)
            row->addWidget(plainLabel("µs"));
    }
    m_layout->addWidget(m_fields);
}

QWidget* ParameterFields::createField(const Parameter& parameter)
{
    const auto follow = [this](QWidget* field, const auto& show) {
        connect(&m_selection, &Selection::parametersChanged, field, show);
        show();
        return field;
    };
    if (parameter.kind == Parameter::Kind::Flag) {
        auto* box = new QCheckBox(toQt(parameter.title));
        connect(box, &QCheckBox::clicked, this,
                [this, &parameter](bool isOn) { m_selection.setParameter(parameter, isOn ? "true" : "false"); });
        return follow(box,
                      [this, box, &parameter] { box->setChecked(m_selection.inputs().parameters.flag(parameter)); });
    }
    if (parameter.kind == Parameter::Kind::Groupings) {
        auto* boxes = new GroupingBoxes(toQt(parameter.title));
        connect(boxes, &GroupingBoxes::chosen, this,
                [this, boxes, &parameter] { m_selection.setParameter(parameter, boxes->groupings().text()); });
        return follow(boxes, [this, boxes] { boxes->setGroupings(groupingsIn(m_selection.inputs().parameters)); });
    }
    QLineEdit* field = filterField({});
    field->setClearButtonEnabled(false);
    const bool isPeak = parameter.kind == Parameter::Kind::PeakRates || parameter.kind == Parameter::Kind::Peak;
    if (isPeak)
        field->setPlaceholderText(tr("data sheet"));
    const bool takesWords = parameter.kind == Parameter::Kind::Text || parameter.kind == Parameter::Kind::Layout ||
                            parameter.kind == Parameter::Kind::Choice;
    field->setFixedWidth(takesWords || isPeak ? 96 : 52);
    connect(field, &QLineEdit::editingFinished, this, [this, field, &parameter] {
        markInvalid(field, !m_selection.setParameter(parameter, field->text().toStdString()));
    });
    return follow(field,
                  [this, field, &parameter] { field->setText(toQt(m_selection.inputs().parameters.text(parameter))); });
}

} // namespace traceloom
