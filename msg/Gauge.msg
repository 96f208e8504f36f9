# A measurement from another node, for the rules that name a gauge which no table defines.

string name             # as the trigger spells it
float64 value           # stands until the next; NaN for unknown
std_msgs/Header header  # when and by which sensor it was measured; may be left empty
