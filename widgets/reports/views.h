#pragma once

#include "core/analysis/kernels/kernel_groups.h"
#include "core/analysis/stacks/flame_graph.h"
#include "widgets/figures/figure.h"

namespace traceloom {

// A picture that needs nothing but the inputs. The timeline, the kernels and the flame graph also have a state
// of their own, and are drawn from that.
struct PlainView {
    QString name;
    QString title;
    QString explanation;
    std::function<Figure(const Inputs&, const Execution&)> compute;
};

// The summary, the overlap view and every analysis that has a panel.
const std::vector<PlainView>& plainViews();
const PlainView* findPlainView(const QString& name);

} // namespace traceloom
