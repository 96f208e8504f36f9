# What an OCR or YOLO line lists. Empty for other lines.

SceneItem[] items  # in reading order, those that are gone first
bool only_changes  # the other items of the last listing still stand
