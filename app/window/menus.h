#pragma once

namespace traceloom {

class MainWindow;

// Every action of the window, with its key, in the menus and on the tool bar.
void createMenus(MainWindow& window);

} // namespace traceloom
